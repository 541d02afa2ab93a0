"""Declaring a command once, for the command line and for servers."""
