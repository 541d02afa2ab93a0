"""Decisions and missions of coding agents, kept as commits and enforced by git."""
