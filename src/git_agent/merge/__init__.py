"""Settling merges of records, and repairing illegal commits."""
