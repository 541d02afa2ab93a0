"""The one path by which a command makes a commit, or has something signed."""
