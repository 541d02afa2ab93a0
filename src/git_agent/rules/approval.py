"""Whether an approval holds. Every gate and view takes its answer from `ApprovalStatus`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from git_agent.records import gate_subject, layout
from git_agent.records.decision import VERDICT_OF, Decision
from git_agent.records.gate_subject import can_open
from git_agent.records.lifecycle import DECISION
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import UNKNOWN_ORIGIN, Statement
from git_agent.rules.counted import counted, is_used_on_board
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.noes import noes_in
from git_agent.rules.objection import Kind, Objection
from git_agent.rules.tally import NOT_ENTITLED, Tally, beyond_their_paths, defect_of


@dataclass(frozen=True, eq=False)
class ApprovalStatus:
    """The reasons, if any, not to rely on one decision's approval."""

    decision: Decision
    snapshot: Snapshot
    authority: GoverningPolicy
    now: datetime | None = None
    """An expiry counts only if a time is given."""
    stale: str | None = None
    """Why its subject is no longer what was asked about. That takes git, so the caller says."""
    before: Snapshot | None = None
    """For a step that rests on the approval, the state before that step.

    A squash may hold the approval, the step, and then a revocation or a supersession.
    """
    is_history: bool = False
    has_landed: Callable[[], bool] | None = None
    """Whether a merge has spent it. That takes a walk of history, so it is asked only if needed."""

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.decision, self.snapshot, self.authority.policy, self.is_history)

    @cached_property
    def objections(self) -> list[Objection]:
        """Every objection, the most important first."""
        return list(self._find(()))

    def why_not(self, *, ignoring: Collection[Kind] = ()) -> str | None:
        """Return the cause of the first objection, or None if the approval holds."""
        return next((objection.cause for objection in self._find(ignoring)), None)

    def why_not_proceed(self, *, ignoring: Collection[Kind] = ()) -> str | None:
        """As `why_not`, but accept an unsigned verdict while the policy lists no approver."""
        excused: list[Kind] = [] if self.authority.policy.needs_signatures else ["unsigned"]
        return self.why_not(ignoring=[*ignoring, *excused])

    def cause_of(self, kind: Kind) -> str | None:
        return next((one.cause for one in self.objections if one.kind == kind), None)

    def _find(self, ignoring: Collection[Kind]) -> Iterator[Objection]:
        """Yield the objections lazily, so that a caller pays only for those that it reads."""
        if self.tally.answer and "answered" not in ignoring:
            told = f"{self.decision.id} was answered in words, and such an answer allows nothing"
            yield Objection("answered", told)
        if self._is_unapproved:
            yield Objection("not-approved", f"{self.decision.id} is {self.decision.status}")
        checks: dict[Kind, Callable[[], str | None]] = {
            "revoked": self._revoked,
            "imported": self._imported,
            "redacted": self._redacted,
            "unsigned": self._unsigned,
            "not-entitled": self._not_entitled,
            "quorum": self._short_of_quorum,
            "not-approved": self._refused_elsewhere,
            "expired": self._expired,
            "used": self._used,
            "overruled": self._overruled,
            "copied": self._copied,
            "other-option": self._other_option,
            "stale": lambda: self.stale,
        }
        for kind, check in checks.items():
            applies = not self._is_unapproved or kind in ("imported", "unsigned", "stale")
            if applies and kind not in ignoring and (cause := check()):
                yield Objection(kind, cause)

    @cached_property
    def _is_unapproved(self) -> bool:
        if self.before and self.decision.status == "superseded":
            earlier = self.before.decision(self.decision.id)
            return earlier is not None and not DECISION.reaches(earlier.status, "approved")
        return self.decision.status != "approved"

    def _tallies(self, own: Snapshot) -> Iterator[Tally]:
        sides = filter(None, (counted(own, self.authority), self.authority.trunk))
        return (Tally(self.decision, side, self.authority.policy) for side in sides)

    def _revoked(self) -> str | None:
        for tally in self._tallies(self.before or self.snapshot):
            if said := tally.against("revoke"):
                reason = f": {said.rationale}" if said.rationale else ""
                return f"{self.decision.id} was revoked by {said.approver}{reason}"
        return None

    @cached_property
    def _is_imported(self) -> bool:
        imported = self.snapshot.imported.get(self.decision.id)
        if imported is None or imported.status == "open":
            return False
        return imported.status in ("approved", "superseded", self.decision.status)

    def _imported(self) -> str | None:
        cause = f"{self.decision.id} was imported, and an imported verdict allows nothing"
        return cause if self._is_imported else None

    def _redacted(self) -> str | None:
        said = (vote.statement for vote in self.tally.votes)
        if not any(one.verdict == "approve" and one.redacted_from for one in said):
            return None
        cause = f"the approval of {self.decision.id} was redacted, so it must be asked for again"
        return None if self._has_quorum else cause

    def _unsigned(self) -> str | None:
        verdict = VERDICT_OF.get(self.decision.status) if self._is_unapproved else "approve"
        said = (vote.statement.verdict for vote in self.tally.votes if vote.signature)
        if not verdict or self._is_imported:
            return None
        if verdict in said and self.authority.policy.needs_signatures:
            return None
        return f"{self.decision.id} is unsigned, and an unsigned verdict never opens a gate"

    def _backing(self, approvals: list[Statement]) -> int:
        decision = self.decision
        options = [decision.selected_option] if decision.selected_option else decision.options
        return max((len(self.tally.backers(one, approvals)) for one in options), default=0)

    @cached_property
    def _approvals(self) -> list[Statement]:
        return self.tally.counted("approve")

    @cached_property
    def _has_quorum(self) -> bool:
        return self._backing(self._approvals) >= self.tally.quorum

    @cached_property
    def _shortfall(self) -> Objection | None:
        if self._has_quorum or self._is_imported or self._redacted() or self._unsigned():
            return None
        cause = shortfall(self.tally, self._backing(self._approvals))
        defects = (defect_of(vote, self.authority.policy) for vote in self.tally.votes)
        lacks_a_key = any(defect and defect[0] is NOT_ENTITLED for defect in defects)
        return Objection("not-entitled" if lacks_a_key else "quorum", cause)

    def _not_entitled(self) -> str | None:
        found = self._shortfall
        return found.cause if found and found.kind == "not-entitled" else None

    def _short_of_quorum(self) -> str | None:
        found = self._shortfall
        return found.cause if found and found.kind == "quorum" else None

    def _refused_elsewhere(self) -> str | None:
        id, trunk = self.decision.id, self.authority.trunk
        published = trunk.decision(id) if trunk else None
        if published and not DECISION.reaches(published.status, "approved"):
            return f"{id} is {published.status} on the default branch"
        for tally in self._tallies(self.snapshot):
            if said := tally.against("reject"):
                return f"{id} was rejected by {said.approver}"
            if tally.round > self.tally.round:
                return f"{id} was sent back for revision on the default branch"
        return None

    def _expired(self) -> str | None:
        ends = list(filter(None, map(self._expiry, self._approvals)))
        live = [one for one in self._approvals if not self._expiry(one)]
        if not ends or self._backing(live) >= self.tally.quorum:
            return None
        return f"the approval of {self.decision.id} expired {ends[0]}"

    def _expiry(self, said: Statement) -> str | None:
        """Say when a vote ran out, by its own limit or by its approver's."""
        if self.now and said.expires_at and instant(said.expires_at) <= self.now:
            return f"at {said.expires_at}"
        approver = self.authority.policy.named(said.approver)
        if approver and self.authority.at(self.now).has_lapsed(approver.name):
            return f"after {approver.until}, the last day of {approver.name} as an approver"
        return None

    def _used(self) -> str | None:
        id, sides = self.decision.id, (self.snapshot, self.authority.trunk)
        is_used = any(
            side and side.is_used(id) for side in ([self.before] if self.before else sides)
        )
        ref = gate_subject.ref_of(self.decision.gate)
        if (id, ref) in self.authority.administrator.used_by_pushes:
            return f"{id} has been used already, by an earlier push to {ref}"
        if is_used or is_used_on_board(self.tally, self.authority):
            return f"{id} has been used already"
        return (
            f"{id} is spent: its change has landed"
            if self.has_landed and self.has_landed()
            else None
        )

    def _overruled(self) -> str | None:
        if not self._has_quorum:
            return None
        noes, id = noes_in(self.snapshot, self.authority.at(self.now)), self.decision.id
        for no in noes.against(self.decision):
            is_own_withdrawal = no.decision_id == id and no.statement.verdict == "revoke"
            if is_own_withdrawal and not self.before:
                continue  # It is told as `revoked`.
            if is_own_withdrawal or not noes.is_answered_by(no, self.tally):
                return f"{id} is overruled: {no}, and its approval does not lift that"
        return None

    def _other_option(self) -> str | None:
        decision = self.decision
        # A decision that is superseded since has lost its selection, but its votes have not.
        selections = [decision.selected_option or said.option for said in self._approvals]
        other = next((one for one in selections if not can_open(decision.gate, one)), None)
        return other and f'{decision.id} selects "{other}", and only "approve" opens this gate'

    def _copied(self) -> str | None:
        if not self._has_quorum:
            return None
        past = self.authority.past()

        def is_from_here(said: Statement) -> bool:
            if said.origin and UNKNOWN_ORIGIN not in (said.origin, past.origin):
                return said.origin == past.origin
            path = layout.vote(said)
            return not any(first.file(path) for first in past.first_commits)

        if self._backing(list(filter(is_from_here, self._approvals))) >= self.tally.quorum:
            return None
        return f"{self.decision.id} was approved in another repository, and copied with its files"


def shortfall(tally: Tally, backing: int) -> str:
    """Say why a decision has too few approvals, as exactly as its vote files can tell."""
    id = tally.decision.id
    if backing:
        return f"{id} has {backing} of the {tally.quorum} signed approvals that it needs"
    for vote in tally.votes:
        statement = vote.statement
        if defect := defect_of(vote, tally.policy):
            return f"the vote of {statement.approver} on {id} {defect[1]}"
        if why := beyond_their_paths(statement, tally.policy, tally.snapshot):
            return f"the vote of {statement.approver} on {id} {why}"
        if statement.verdict == "approve" and statement.question != tally.question:
            changed = ", ".join(statement.question.differences(tally.question))
            return f"the {changed} of {id} changed after {statement.approver} signed"
    return f"{id} has no signed vote for what it records"
