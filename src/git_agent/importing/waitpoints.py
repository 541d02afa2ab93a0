"""Waitpoints that another tool wrote."""

from collections.abc import Callable

from git_agent.importing import states
from git_agent.importing.decisions import UNKNOWN_DECISION, UNKNOWN_GATE, mission_of
from git_agent.importing.fitting import Fields, fit, id_from, text_of
from git_agent.importing.source import Conversion, Source
from git_agent.records.decision import Decision
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.waitpoint import status_following
from git_agent.text import clip


def convert(
    source: Source, path: str, fields: Fields, find: Callable[[str], Decision | None]
) -> Conversion:
    notes: list[str] = []
    said = fields.pop("status", None)
    state = states.WAITPOINT.clear(said)
    if state is None:
        notes.append(f'its status "{clip(str(said), 40)}" is unclear, so it is pending')
    named = id_from("D", fields.pop("decision_id", None) or fields.pop("linked_decision", None))
    decision = find(named) if named else None
    fallback = {
        "status": state or "pending",
        "owner_workflow": f"/{UNKNOWN}",
        "reason": text_of(fields, "title", "description") or UNKNOWN,
        "gate": decision.gate.as_json() if decision else UNKNOWN_GATE,
        "decision_id": decision.id if decision else named,
        "mission_id": mission_of(fields),
        "created_at": source.first_seen(path),
        "updated_at": source.last_seen(path),
    }
    waitpoint = fit(Waitpoint, fields, fallback, notes)
    if waitpoint.status == "released":
        waitpoint = waitpoint.evolve(
            decision_id=waitpoint.decision_id or UNKNOWN_DECISION,
            evidence_refs=waitpoint.evidence_refs or [UNKNOWN],
            released_by=waitpoint.released_by or UNKNOWN,
            released_at=waitpoint.released_at or source.last_seen(path),
        )
    elif waitpoint.is_waiting:
        waitpoint = _still_waiting(waitpoint, decision, notes)
    return Conversion(path, waitpoint, notes)


def _still_waiting(waitpoint: Waitpoint, decision: Decision | None, notes: list[str]) -> Waitpoint:
    """Here `blocked` means that the answer was no. Elsewhere it often means that there is none."""
    due = status_following(waitpoint, decision) if decision else "pending"
    is_answered = decision is not None and decision.status in ("approved", "superseded", "canceled")
    if decision and (is_answered or decision.gate != waitpoint.gate):
        why = f"is {decision.status}" if is_answered else "has another gate"
        notes.append(f"it still waits though {decision.id} {why}, so it is pending on its own")
        return waitpoint.evolve(status="pending", decision_id=None)
    if due != waitpoint.status:
        why = f"{decision.id} is {decision.status}" if decision else "no verdict blocks it"
        notes.append(f"it was {waitpoint.status}, and is {due} since {why}")
    return waitpoint.evolve(status=due)
