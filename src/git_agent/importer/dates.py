"""Dates in imported files, as records spell them."""

from git_agent import dates
from git_agent.records.model import timestamp


def time_in(text: object) -> str | None:
    """Return the first date near the start of a text, if the value is text and has one."""
    moment = dates.find(text[:200]) if isinstance(text, str) else None
    return timestamp(moment) if moment else None
