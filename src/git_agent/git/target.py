"""The interface of a place where a commit lands: a checkout, or a local or remote branch."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from git_agent.errors import CannotRun


class TipMoved(CannotRun):
    def __init__(self) -> None:
        cause = "the branch moved while the commit was being made, so nothing was written"
        super().__init__(cause, "run the command again")


class Target(Protocol):
    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out, and refuse if a write would be unsafe now."""

    def tip(self) -> str | None: ...

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        """Return those of the paths where a write would overwrite someone's work."""

    def advance(self, old: str | None, new: str, reason: str) -> None:
        """Move from old to new entirely, or not at all."""


class AtCommit(NamedTuple):
    """A commit to read and draft on, for a vote that goes to the board and to no branch."""

    commit: str

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()

    def tip(self) -> str:
        return self.commit

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        return []

    def advance(self, old: str | None, new: str, reason: str) -> None:
        raise AssertionError("there is no branch to move")
