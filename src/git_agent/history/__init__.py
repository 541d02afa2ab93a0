"""The checker applied to commits, and the view of a project that every command starts from."""
