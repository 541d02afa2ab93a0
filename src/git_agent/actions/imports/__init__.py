"""Import records that another tool wrote."""
