"""How far a decision can be relied on: its votes, and all that qualifies its status."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from git_agent.records.decision import VERDICT_OF, Decision
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Statement, Vote
from git_agent.rules.approval import objection
from git_agent.rules.authority import Authority
from git_agent.rules.tally import Tally, defect_of
from git_agent.text import listed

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
    def tally(self) -> Tally:
        return Tally(self.decision, self.snapshot, self.authority.policy)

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
        """Of imported, unsigned, revoked, used and stale, those that apply, each explained."""
        return dict(self._marks())

    @cached_property
    def objection(self) -> str | None:
        """Against acting on it now. Only `gate check` also insists on a signature."""
        if found := objection(self.decision, self.snapshot, self.authority, self.now):
            return found
        mark = next((mark for mark in ("used", "stale") if mark in self.marks), None)
        return f"{self.decision.id} is {mark}: {self.marks[mark]}" if mark else None

    def _marks(self) -> Iterator[tuple[str, str]]:
        decision, policy = self.decision, self.authority.policy
        signed = {vote.statement.verdict for vote in self.tally.votes if vote.signature}
        imported = self.snapshot.imported.get(decision.id)
        if imported and imported.status == decision.status != "open":
            yield "imported", "it was decided elsewhere, and allows nothing here"
        elif decision.has_verdict and VERDICT_OF[decision.status] not in signed:
            yield "unsigned", "no key stands behind the verdict, so it opens no gate"
        for side in filter(None, (self.snapshot, self.authority.trunk)):
            if revocation := Tally(decision, side, policy).against("revoke"):
                yield "revoked", f"by {revocation.approver}. {revocation.rationale}".rstrip(". ")
            if side.is_used(decision.id):
                yield "used", "the one thing that it allows has been done"
        if self.stale and decision.status in ("open", "approved"):
            yield "stale", f"{listed(self.stale.paths) or 'the code'} changed; {self.stale.fix}"

    def _why_void(self, vote: Vote) -> str | None:
        statement = vote.statement
        if statement in (self.tally.against("reject"), self.tally.against("revoke")):
            return None
        if defect := defect_of(vote, self.authority.policy):
            return f"it {defect[1]}"
        if statement.verdict == "approve" and statement not in self.tally.counted("approve"):
            return "the question has been changed or sent back since"
        return None
