"""Whether an approval can be relied on. Each function returns the objection, or None."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from git_agent.records.decision import Decision, Gate
from git_agent.records.lifecycles import DECISION
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use
from git_agent.rules.authority import Authority
from git_agent.rules.change import Change
from git_agent.rules.tally import Tally, defect_of, key_of

_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def objection(
    decision: Decision, snapshot: Snapshot, authority: Authority, now: datetime | None = None
) -> str | None:
    """Against relying on a decision today. An expiry counts only if a time is given."""
    if decision.status != "approved":
        return f"{decision.id} is {decision.status}"
    return _withdrawn(decision, snapshot, authority) or _unbacked(
        decision, snapshot, authority, now
    )


def gate_objection(
    decision: Decision, snapshot: Snapshot, authority: Authority, now: datetime
) -> str | None:
    """Against opening a gate, which takes a signature that has not been used up."""
    if found := objection(decision, snapshot, authority, now):
        return found
    if not authority.policy.needs_signatures:
        return f"{decision.id} is unsigned, and an unsigned verdict never opens a gate"
    return _used(decision, snapshot, authority.trunk)


def never_signed(decision: Decision, snapshot: Snapshot) -> str | None:
    """Against an approval of the past, which outlives its key and its expiry."""
    votes = (vote for vote in snapshot.votes(decision.id) if vote.statement.verdict == "approve")
    is_signed = decision.status == "approved" and any(map(key_of, votes))
    return None if is_signed else f"{decision.id} has no signed approval"


def expiry(
    decision: Decision, snapshot: Snapshot, authority: Authority, now: datetime
) -> str | None:
    """Against an approval that only time has undone."""
    if _unbacked(decision, snapshot, authority, None):
        return None
    return _unbacked(decision, snapshot, authority, now)


def overruling(decision: Decision, asked: Iterable[tuple[Decision, Snapshot]]) -> str | None:
    """Against an approval whose gate was asked for again, and then refused."""
    for other, snapshot in asked:
        if other.status != "rejected" or other.gate != decision.gate or not decision.resolved_at:
            continue
        for said in (vote.statement for vote in snapshot.votes(other.id)):
            if said.verdict == "reject" and instant(said.at) >= instant(decision.resolved_at):
                return f"since {decision.id}, {said.approver} has rejected the same in {other.id}"
    return None


def step_objection(change: Change, decision: Decision, now: datetime | None = None) -> str | None:
    """Against a step that rests on a decision.

    A squash may hold the approval, the step, and then a revocation or a supersession.
    """
    earlier = change.before.decision(decision.id)
    was_approved_in_between = decision.status == "superseded" and (
        earlier is None or DECISION.reaches(earlier.status, "approved")
    )
    if decision.status != "approved" and not was_approved_in_between:
        return f"{decision.id} is {decision.status}"
    return _withdrawn(decision, change.before, change.authority) or _unbacked(
        decision, change.after, change.authority, now
    )


def spending_objection(change: Change, decision: Decision) -> str | None:
    """Against a step that uses its approval up."""
    if found := _used(decision, change.before):
        return found
    if any(parent.is_used(decision.id) for parent in change.other_parents):
        return None
    if found := step_objection(change, decision):
        return found
    expires = expiry(decision, change.after, change.authority, _END_OF_TIME)
    if expires and not change.after.is_used(decision.id):
        return f"{decision.id} has an expiry, so it takes a git agent command to use it"
    return None


def decisions_to_try(change: Change, wanted: Callable[[Gate], bool]) -> Iterator[list[Decision]]:
    """First those that the change marks as used, which spares reading all the others."""
    marked = (change.after.decision(use.decision_id) for _, use in change.added(Use))
    yield [decision for decision in marked if decision and wanted(decision.gate)]
    yield [decision for decision in change.after.all(Decision) if wanted(decision.gate)]


def lack_of_approval(change: Change, gate: Gate) -> str | None:
    """Why no decision lets this change spend an approval of the gate."""
    objections: list[str | None] = []
    for decisions in decisions_to_try(change, lambda other: other == gate):
        objections = [spending_objection(change, decision) for decision in decisions]
        if None in objections:
            return None
    return "; ".join(filter(None, objections)) or "nobody has asked for one"


def _used(decision: Decision, *snapshots: Snapshot | None) -> str | None:
    is_used = any(snapshot and snapshot.is_used(decision.id) for snapshot in snapshots)
    return f"{decision.id} has been used already" if is_used else None


def _withdrawn(decision: Decision, snapshot: Snapshot, authority: Authority) -> str | None:
    for side in filter(None, (snapshot, authority.trunk)):
        if revocation := Tally(decision, side, authority.policy).against("revoke"):
            return f"{decision.id} was revoked by {revocation.approver}"
    published = authority.trunk.decision(decision.id) if authority.trunk else None
    if published and not DECISION.reaches(published.status, "approved"):
        return f"{decision.id} is {published.status} on the default branch"
    return None


def _unbacked(
    decision: Decision, snapshot: Snapshot, authority: Authority, now: datetime | None
) -> str | None:
    policy, imported = authority.policy, snapshot.imported.get(decision.id)
    if imported and imported.status in ("approved", "superseded"):
        return f"{decision.id} was imported, and an imported verdict allows nothing"
    if not policy.needs_signatures:
        return None
    tally = Tally(decision, snapshot, policy)
    for side in filter(None, (snapshot, authority.trunk)):
        if rejection := Tally(decision, side, policy).against("reject"):
            return f"{decision.id} was rejected by {rejection.approver}"
    if authority.trunk and Tally(decision, authority.trunk, policy).round > tally.round:
        return f"{decision.id} was sent back for revision on the default branch"
    approvals = tally.counted("approve")
    live = [a for a in approvals if not (now and a.expires_at and instant(a.expires_at) <= now)]
    options = [decision.selected_option] if decision.selected_option else decision.options
    backing = max((len(tally.backers(option, live)) for option in options), default=0)
    if backing >= tally.quorum:
        return None
    if lapsed := [approval for approval in approvals if approval not in live]:
        return f"the approval of {decision.id} expired at {lapsed[0].expires_at}"
    return shortfall(tally, backing)


def shortfall(tally: Tally, backing: int) -> str:
    """Why a decision's approvals are too few, as exactly as its verdict files can tell."""
    id = tally.decision.id
    if backing:
        return f"{id} has {backing} of the {tally.quorum} signed approvals that it needs"
    for vote in tally.votes:
        statement = vote.statement
        if defect := defect_of(vote, tally.policy):
            return f"the vote of {statement.approver} on {id} {defect[1]}"
        if statement.verdict == "approve" and statement.question != tally.question:
            changed = ", ".join(statement.question.differences(tally.question))
            return f"the {changed} of {id} changed after {statement.approver} signed"
    return f"{id} has no signed vote for what it records"
