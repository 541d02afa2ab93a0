"""Judge a merge before it happens and report to each forge, and `verify` history."""
