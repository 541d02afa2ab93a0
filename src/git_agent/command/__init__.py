"""What a command is declared with, and where its answer goes."""
