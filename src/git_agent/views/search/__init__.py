"""`search`: find words in the records and on the board."""
