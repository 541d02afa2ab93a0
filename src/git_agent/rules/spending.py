"""Whether a step may rest on an approval, and use it up."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from git_agent.records.decision import Decision, Gate
from git_agent.records.vote import Use
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.change import Change
from git_agent.rules.objection import Kind

# Legality judges stored history too, which a no from a later day must not make illegal.
_AUTHORITY_ONLY: tuple[Kind, ...] = ("overruled", "copied", "other-option")


def step_objection(change: Change, decision: Decision, now: datetime | None = None) -> str | None:
    """Say why a step may not rest on a decision, whether or not that has been used."""
    status = ApprovalStatus(
        decision,
        change.after,
        change.authority,
        now,
        before=change.before,
        is_history=not change.now,
    )
    return status.why_not_proceed(ignoring=("used", *(() if change.now else _AUTHORITY_ONLY)))


def spending_objection(change: Change, decision: Decision) -> str | None:
    """Say why a step may not use an approval up. deadlines.py checks its expiry."""
    id = decision.id
    if change.before.is_used(id):
        return f"{id} has been used already"
    if any(parent.is_used(id) for parent in change.other_parents):
        return None
    if (found := step_objection(change, decision)) or change.after.is_used(id):
        return found
    if change.now:
        return f"{id} is not marked as used, since no git agent command took this step"
    if step_objection(change, decision, datetime.max.replace(tzinfo=UTC)):
        return f"{id} has an expiry, so only a git agent command can use it"
    return None


def decisions_to_try(change: Change, wanted: Callable[[Gate], bool]) -> Iterator[list[Decision]]:
    """Yield the decisions that the change marks as used, and then all that are wanted.

    The first list usually settles the matter, which spares reading every decision.
    """
    yield [decision for decision in newly_used(change) if wanted(decision.gate)]
    yield [decision for decision in change.after.all(Decision) if wanted(decision.gate)]


def newly_used(change: Change) -> list[Decision]:
    """Return the decisions whose approvals this change marks as used."""
    marked = (change.after.decision(use.decision_id) for _, use in change.added(Use))
    return list(filter(None, marked))


def lack_of_approval(change: Change, gate: Gate) -> str | None:
    """Say why no decision lets this change spend an approval of the gate."""
    objections: list[str | None] = []
    for decisions in decisions_to_try(change, lambda other: other == gate):
        objections = [spending_objection(change, decision) for decision in decisions]
        if None in objections:
            return None
    return "; ".join(filter(None, objections)) or "nobody has asked for one"
