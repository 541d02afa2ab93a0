"""The history of the records, and lists of them."""
