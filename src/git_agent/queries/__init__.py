"""What a user can ask, shared by every entry point. No terminal I/O."""
