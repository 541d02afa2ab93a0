"""What every view of a project shares: the default branch, the board, and who governs.

There are two views. `ProjectView` answers from the cache, and serves reads and writes. `Auditor`
replays history, and serves hooks and gates. Neither type can stand in for the other.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from git_agent.board.board import Board
from git_agent.errors import CannotRun
from git_agent.git.default_branch import published_tip
from git_agent.git.repository import Repository
from git_agent.names import POLICY

if TYPE_CHECKING:
    from git_agent.history.state import State
    from git_agent.records.snapshot import Snapshot
    from git_agent.rules.governing_policy import Administrator, GoverningPolicy, Past


class Records(NamedTuple):
    """The legal records at one commit with every vote counted, and the policy that governs them."""

    snapshot: "Snapshot"
    authority: "GoverningPolicy"


class View(ABC):
    repo: Repository

    @property
    @abstractmethod
    def trunk(self) -> str | None:
        """The tip of the default branch."""

    @property
    def landed_tip(self) -> str | None:
        """The remote's tip of the default branch or, if no remote has it, the local one."""
        return published_tip(self.repo) or self.trunk

    @cached_property
    def board(self) -> Board:
        return Board(self.repo)

    @abstractmethod
    def replayed(self, commit: str) -> "State":
        """Return a commit's files and their last legal state."""

    @abstractmethod
    def past(self) -> "Past":
        """Return what the default branch's history says of its policy."""

    def at(self, commit: str) -> Records:
        """Return the legal records at a commit, and who governs them."""
        authority = self.authority(commit)
        return Records(self.counted(self.replayed(commit).legal, authority), authority)

    def authority(self, commit: str) -> "GoverningPolicy":
        """Return the policy that governs a commit's records, and a commit on top of it."""
        published = self.replayed(self.trunk).legal if self.trunk else None
        return self._govern(published, self.replayed(commit).legal)

    def counted(self, snapshot: "Snapshot", authority: "GoverningPolicy") -> "Snapshot":
        """Return a snapshot that also counts the votes on the default branch and the board."""
        if not self.board.exists:
            return snapshot
        from git_agent.rules.noes import as_voted

        return as_voted(snapshot, authority)

    def founding_policy(self, first: "Snapshot") -> "GoverningPolicy":
        """Return the policy for the commit that sets a project up, which is the one it brings."""
        return self._govern(None, first)

    def _govern(self, published: "Snapshot | None", own: "Snapshot") -> "GoverningPolicy":
        """Choose the default branch's policy once it lists an approver, and `own`'s till then.

        Every read, write and gate gets its governing policy from here.
        """
        from git_agent.rules.governing_policy import GoverningPolicy

        chosen = GoverningPolicy.governing(published, own, self._administrator(), self.past)
        return replace(chosen, board=lambda: self.board if self.board.exists else None)

    @abstractmethod
    def _administrator(self) -> "Administrator":
        """Return the settings of this repository that the rules take into account."""


def not_initialized() -> CannotRun:
    cause = f"this commit has no {POLICY}, so git agent is not set up here"
    merge = "if the default branch is set up, merge it"
    return CannotRun(cause, merge, "otherwise: git agent init")
