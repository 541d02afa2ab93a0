"""Guarded commands: finding them in a shell line, and answering a client's hook."""
