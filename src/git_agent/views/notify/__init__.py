"""Tell a person about new questions, wherever they read their messages."""
