"""`git agent serve`: the web application in which a person decides with a passkey."""
