"""What is stored: models, life cycles, file layout and trailers. Knows nothing of git."""
