"""Taking in records that another tool wrote."""
