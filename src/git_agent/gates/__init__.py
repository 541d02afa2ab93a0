"""Judging pushes and commits, and answering `gate check`."""
