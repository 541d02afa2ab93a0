"""What every view of a project shares: the default branch, and the choice of who governs.

There are two views. `ProjectView` answers from the cache, and serves reads and writes. `Auditor`
replays history, and serves hooks and gates. Neither type can stand in for the other.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.repository import Repository
from git_agent.names import POLICY

if TYPE_CHECKING:
    from git_agent.history.state import State
    from git_agent.records.snapshot import Snapshot
    from git_agent.rules.governing_policy import Administrator, GoverningPolicy, Past


class Records(NamedTuple):
    """The legal records at one commit, and the policy that governs them."""

    snapshot: "Snapshot"
    authority: "GoverningPolicy"


class View(ABC):
    repo: Repository

    @property
    @abstractmethod
    def trunk(self) -> str | None:
        """The tip of the default branch."""

    @abstractmethod
    def replayed(self, commit: str) -> "State":
        """Return a commit's files and their last legal state."""

    @abstractmethod
    def past(self) -> "Past":
        """Return what the default branch's history says of its policy."""

    def at(self, commit: str) -> Records:
        """Return the legal records at a commit, and who governs them."""
        published = self.replayed(self.trunk).legal if self.trunk else None
        own = self.replayed(commit).legal
        return Records(own, self._govern(published, own))

    def founding_policy(self, first: "Snapshot") -> "GoverningPolicy":
        """Return the policy for the commit that sets a project up, which is the one it brings."""
        return self._govern(None, first)

    def _govern(self, published: "Snapshot | None", own: "Snapshot") -> "GoverningPolicy":
        """Choose the default branch's policy once it lists an approver, and `own`'s till then.

        Every read, write and gate gets its governing policy from here.
        """
        from git_agent.rules.governing_policy import GoverningPolicy

        return GoverningPolicy.governing(published, own, self._administrator(), self.past)

    @abstractmethod
    def _administrator(self) -> "Administrator":
        """Return the settings of this repository that the rules take into account."""


def not_initialized() -> CannotRun:
    cause = f"this commit has no {POLICY}, so git agent is not set up here"
    merge = "if the default branch is set up, merge it"
    return CannotRun(cause, merge, "otherwise: git agent init")
