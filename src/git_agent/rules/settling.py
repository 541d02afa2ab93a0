"""What a verdict does to its decision, and to the waitpoints on that."""

from git_agent.records import layout
from git_agent.records.decision import STATUS_AFTER, Decision
from git_agent.records.vote import Statement
from git_agent.records.waitpoint import Waitpoint


def recorded(vote: Statement) -> dict[str, object]:
    """Return the fields that a decision takes from its deciding vote."""
    return {
        "status": STATUS_AFTER[vote.verdict],
        "selected_option": vote.option,
        "resolved_by": vote.approver,
        "resolved_at": vote.at,
        "rationale": vote.rationale,
    }


def status_following(waitpoint: Waitpoint, decision: Decision) -> str:
    """Return the state that a pending or blocked waitpoint takes from its decision."""
    if decision.status == "approved":
        is_late = decision.resolved_at and waitpoint.has_lapsed(decision.resolved_at)
        return "expired" if is_late else "released"
    if decision.has_verdict:
        return "blocked"
    if decision.status == "open":
        return "pending"
    # Withdrawing a question does not lift the verdict that it had.
    return "blocked" if waitpoint.status == "blocked" else "canceled"


def following(waitpoint: Waitpoint, decision: Decision, now: str) -> Waitpoint:
    """Return the waitpoint in the status that its decision calls for."""
    status = status_following(waitpoint, decision)
    if status == waitpoint.status:
        return waitpoint
    waitpoint = waitpoint.evolve(status=status, updated_at=now)
    if status != "released":
        return waitpoint
    return waitpoint.evolve(
        released_by=decision.resolved_by,
        released_at=now,
        release_note=f"{decision.id} was approved.",
        evidence_refs=list(dict.fromkeys([*waitpoint.evidence_refs, layout.decision(decision.id)])),
    )
