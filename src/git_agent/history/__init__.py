"""The checker applied to commits: replays, pushes and the log."""
