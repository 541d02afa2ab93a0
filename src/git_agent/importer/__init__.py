"""Bringing in ADRs and other tools' .agent folders."""
