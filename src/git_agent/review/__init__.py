"""The push hook's verdict before a merge, in each forge's format, and `verify`."""
