"""Bounds on input, far above real use. docs/format.md states them."""

RECORD_BYTES = 4 * 1024 * 1024
JOURNAL_BYTES = RECORD_BYTES // 2
"""Where a command log or a run takes no more commands, so that two sides still merge."""
MESSAGE_BYTES = 1024 * 1024
NESTING = 32
MILESTONES = 8_000
ID_LENGTH = 100
