"""Reads that span features, such as status, inbox, resume and why."""
