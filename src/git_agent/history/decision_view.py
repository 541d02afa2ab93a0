"""A decision with its votes and objections, as every read shows it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from git_agent.records import gate_subject
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import GateSubject
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import NOES, Statement, Vote
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.objection import Objection
from git_agent.rules.tally import Tally, defect_of

if TYPE_CHECKING:
    from git_agent.history.project import ProjectView
    from git_agent.history.staleness import Stale


def has_versions(gate: Gate) -> bool:
    """Return whether a gate names files, so that a decision about it can go stale."""
    return bool(GateSubject.of(gate).is_in_repository or gate_subject.policy_digests(gate))


class CastVote(NamedTuple):
    statement: Statement
    void: str | None
    """Why the vote does not count."""
    was_valid: bool
    """Whether it counted when it was recorded, and only a later policy has voided it."""


@dataclass(frozen=True, eq=False)
class DecisionView:
    decision: Decision
    snapshot: Snapshot
    authority: GoverningPolicy
    now: datetime
    stale: "Stale | None" = None
    """From `staleness`, which needs git, so only a caller that shows it asks."""
    has_landed: Callable[[], bool] | None = None

    @classmethod
    def at(
        cls, project: "ProjectView", tip: str, decision: Decision, now: datetime
    ) -> "DecisionView":
        """Return the whole answer for one decision of a commit."""
        view = cls(decision, *project.at(tip), now)
        return view.against_code(project, tip)

    def against_code(self, project: "ProjectView", tip: str) -> "DecisionView":
        """Return a copy that also knows whether its subject has changed, or has been merged."""
        decision = self.decision
        if decision.status not in ("open", "approved") or not has_versions(decision.gate):
            return self
        from git_agent.history.staleness import is_merged, staleness

        merged = partial(is_merged, project.repo, decision, self.snapshot, self.authority, tip)
        return replace(self, stale=staleness(project.auditor, decision, tip), has_landed=merged)

    @cached_property
    def status(self) -> ApprovalStatus:
        stale = self.stale if self.decision.status in ("open", "approved") else None
        why = f"{stale.cause}; {stale.fix}" if stale else None
        return ApprovalStatus(
            self.decision, self.snapshot, self.authority, self.now, why, has_landed=self.has_landed
        )

    @property
    def tally(self) -> Tally:
        return self.status.tally

    @property
    def state(self) -> str:
        return self.tally.state

    @property
    def quorum(self) -> int | None:
        """The number of approvals needed, or None while the policy lists no approver."""
        return self.tally.quorum if self.authority.policy.needs_signatures else None

    @property
    def approvals(self) -> int:
        return self.tally.approvals

    @property
    def votes(self) -> list[CastVote]:
        votes = sorted(self.tally.votes, key=lambda vote: instant(vote.statement.at))
        return [
            CastVote(vote.statement, self._why_void(vote), self._was_valid(vote)) for vote in votes
        ]

    @property
    def objections(self) -> list[Objection]:
        """The objections that the decision's status does not already show."""
        is_approved = self.decision.status == "approved"
        return [one for one in self.status.objections if is_approved or one.kind != "not-approved"]

    @cached_property
    def marks(self) -> dict[str, str]:
        return {one.kind: one.cause for one in self.objections}

    def _was_valid(self, vote: Vote) -> bool:
        if vote.statement.verdict in NOES or not defect_of(vote, self.authority.policy):
            return False
        # A vote enters a branch's legal records only under a policy that accepts it.
        is_recorded = vote in self.snapshot.stored.votes(self.decision.id)
        policies = self.authority.past().policies if is_recorded else ()
        return any(not defect_of(vote, policy) for policy in policies)

    def _why_void(self, vote: Vote) -> str | None:
        statement = vote.statement
        if statement.verdict in NOES:
            return None
        if defect := defect_of(vote, self.authority.policy):
            return f"it {defect[1]}"
        if statement.verdict == "approve" and statement not in self.tally.counted("approve"):
            return "the question has been changed or sent back since"
        return None
