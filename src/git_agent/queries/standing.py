"""How far a decision can be relied on: its votes, and all that qualifies its status."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from git_agent.records.decision import Decision
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import NOES, Statement, Vote
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.authority import Authority
from git_agent.rules.tally import Tally, defect_of

if TYPE_CHECKING:
    from git_agent.queries.staleness import Stale


class Cast(NamedTuple):
    statement: Statement
    void: str | None
    """Why the vote does not count."""


@dataclass(frozen=True)
class Standing:
    decision: Decision
    snapshot: Snapshot
    authority: Authority
    now: datetime
    stale: "Stale | None" = None
    """From `staleness`, which needs git, so only a caller that shows it asks."""

    @cached_property
    def status(self) -> ApprovalStatus:
        stale = self.stale if self.decision.status in ("open", "approved") else None
        why = f"{stale.cause}; {stale.fix}" if stale else None
        return ApprovalStatus(self.decision, self.snapshot, self.authority, self.now, why)

    @property
    def tally(self) -> Tally:
        return self.status.tally

    @property
    def quorum(self) -> int | None:
        """None while the policy lists no approver."""
        return self.tally.quorum if self.authority.policy.needs_signatures else None

    @property
    def approvals(self) -> int:
        """For the option that has most."""
        return max((len(self.tally.backers(one)) for one in self.decision.options), default=0)

    @property
    def votes(self) -> list[Cast]:
        votes = sorted(self.tally.votes, key=lambda vote: instant(vote.statement.at))
        return [Cast(vote.statement, self._why_void(vote)) for vote in votes]

    @cached_property
    def marks(self) -> dict[str, str]:
        """Each objection that its status does not already tell, by kind."""
        is_approved = self.decision.status == "approved"
        return {k: why for k, why in self.status.objections if is_approved or k != "not-approved"}

    def _why_void(self, vote: Vote) -> str | None:
        statement = vote.statement
        if statement.verdict in NOES:
            return None
        if defect := defect_of(vote, self.authority.policy):
            return f"it {defect[1]}"
        if statement.verdict == "approve" and statement not in self.tally.counted("approve"):
            return "the question has been changed or sent back since"
        return None
