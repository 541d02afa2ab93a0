"""The checker. Pure: it runs no command and reads no clock."""
