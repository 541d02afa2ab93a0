"""What a user can do, shared by every entry point. No terminal I/O."""
