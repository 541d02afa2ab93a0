"""A review, in the forms that terminals, forges and review bots read."""
