"""Writes that are prepared once, and may be tried again."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.cli.framework import Callback
from git_agent.cli.writing import writes

Write = Callable[[Session], Outcome]


def writes_anywhere(prepare: Callable[..., Write]) -> Callback:
    """As `writes`, for a callback that does the slow part and returns the commit to make."""

    @writes
    @wraps(prepare)
    def run(session: Session, **options: Any) -> Outcome:
        return prepare(session, **options)(session)

    return run
