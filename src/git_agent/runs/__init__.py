"""Runs, handoffs and conversations."""
