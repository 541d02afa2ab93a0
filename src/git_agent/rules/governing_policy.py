"""The policy under which a change is judged, and where it comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Protocol

from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import UNKNOWN_ORIGIN, Question, Vote
from git_agent.text import same_name


class Administrator(NamedTuple):
    """What the owner of this copy of the repository has set, outside any commit."""

    allowed_policy_changes: frozenset[str] = frozenset()
    guards_enrolment: bool = False
    used_by_pushes: frozenset[tuple[str, str]] = frozenset()
    """On a server, each one-time approval that has moved a ref, with that ref."""


_NO_SETTINGS = Administrator()


class Past(NamedTuple):
    """The policies that the default branch has had."""

    policies: Sequence[Policy] = ()
    """All that it ever held. A no outlives its key."""
    first_commits: Sequence[Snapshot] = ()
    """Those that brought a policy where there was none. Votes in one came from elsewhere."""
    origin: str = UNKNOWN_ORIGIN
    """A digest of those commits' ids."""


class BoardVotes(Protocol):
    """What the rules ask of the board. Anyone may have signed these votes."""

    def votes(self, decision_id: str) -> list[Vote]: ...

    def noes(self, topic: str) -> list[Vote]: ...

    def approvals(self, topic: str) -> list[Vote]: ...

    def uses(self, question: Question) -> Sequence[object]: ...


def _no_board() -> None:
    return None


@dataclass(frozen=True, eq=False)
class GoverningPolicy:
    """The policy in force for a change, with what else decides whose word counts."""

    policy: Policy
    policy_digest: str
    trunk: Snapshot | None = None
    """The default branch, when it governs. Its revocations and rejections hold everywhere."""
    administrator: Administrator = _NO_SETTINGS
    past: Callable[[], Past] = Past
    """Asked only when needed, since it takes a walk of history."""

    board: Callable[[], BoardVotes | None] = _no_board
    lapsed: frozenset[str] = frozenset()
    """The approvers whose last day is over. Only `at` fills this in: legality has no clock."""

    def at(self, now: datetime | None) -> "GoverningPolicy":
        """Return this as it stands at a time."""
        lapsed = self.policy.lapsed(now) if now else self.lapsed
        return (
            self
            if lapsed == self.lapsed
            else self._by_lapsed.setdefault(lapsed, replace(self, lapsed=lapsed))
        )

    @cached_property
    def _by_lapsed(self) -> dict[frozenset[str], "GoverningPolicy"]:
        return {}

    def has_lapsed(self, approver: str) -> bool:
        return any(same_name(approver, name) for name in self.lapsed)

    @cached_property
    def without_board(self) -> "GoverningPolicy":
        return self if self.board is _no_board else replace(self, board=_no_board)

    @classmethod
    def of(cls, snapshot: Snapshot, administrator: Administrator) -> "GoverningPolicy":
        """Take a snapshot's own policy. One that cannot be read has no approvers."""
        policy = snapshot.policy or Policy(format=1, project="unknown")
        return cls(policy, snapshot.policy_digest, None, administrator)

    @classmethod
    def governing(
        cls,
        trunk: Snapshot | None,
        own: Snapshot,
        administrator: Administrator,
        past: Callable[[], Past] = Past,
    ) -> "GoverningPolicy":
        """Take the default branch's policy if it lists an approver, or else the commit's own."""
        if trunk and trunk.policy and trunk.policy.needs_signatures:
            return cls(trunk.policy, trunk.policy_digest, trunk, administrator, past)
        return cls.of(own, administrator)
