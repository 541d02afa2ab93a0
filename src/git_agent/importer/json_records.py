"""Convert the waitpoints, runs, handoffs and conversations that another tool wrote."""

from collections.abc import Callable

from git_agent.importer import vocabulary
from git_agent.importer.coerce import Fields, coerce, id_from, note_assumed, pop_state, text_of
from git_agent.importer.dates import time_in
from git_agent.importer.decisions import UNKNOWN_DECISION, UNKNOWN_GATE, mission_of
from git_agent.importer.source import Conversion, Source
from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.handoff import Handoff
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.run import Run
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.waitpoint import status_following


def waitpoint(
    source: Source, path: str, fields: Fields, find: Callable[[str], Decision | None]
) -> Conversion:
    notes: list[str] = []
    state = pop_state(fields, vocabulary.WAITPOINT, "pending", notes)
    named = id_from("D", fields.pop("decision_id", None) or fields.pop("linked_decision", None))
    decision = find(named) if named else None
    fallback = {
        "status": state,
        "owner_workflow": f"/{UNKNOWN}",
        "reason": text_of(fields, "title", "description") or UNKNOWN,
        "gate": decision.gate.as_json() if decision else UNKNOWN_GATE,
        "decision_id": decision.id if decision else named,
        "mission_id": mission_of(fields),
        "created_at": source.first_seen(path),
        "updated_at": source.last_seen(path),
    }
    record = coerce(Waitpoint, fields, fallback, notes)
    if record.status == "released":
        record = record.evolve(
            decision_id=record.decision_id or UNKNOWN_DECISION,
            evidence_refs=record.evidence_refs or [UNKNOWN],
            released_by=record.released_by or UNKNOWN,
            released_at=record.released_at or source.last_seen(path),
        )
    elif record.is_waiting:
        record = _still_waiting(record, decision, notes)
    return Conversion(path, record, notes)


def _still_waiting(waitpoint: Waitpoint, decision: Decision | None, notes: list[str]) -> Waitpoint:
    """Make the status follow the decision. Other tools say `blocked` for an unanswered one too."""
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


def run(source: Source, path: str, fields: Fields) -> Conversion:
    notes: list[str] = []
    state = pop_state(fields, vocabulary.RUN, "queued", notes)
    fallback = {
        "kind": "implement",
        "status": state,
        "agent_id": text_of(fields, "agent"),
        "activity": text_of(fields, "title", "scope"),
        "started_at": _time(fields, "dispatched_at", "created_at") or source.first_seen(path),
    }
    record = coerce(Run, fields, fallback, notes)
    note_assumed("kind", fields, record.kind, notes)
    return Conversion(path, record, notes)


def handoff(source: Source, path: str, fields: Fields, mission_id: str | None) -> Conversion:
    notes: list[str] = []
    named = id_from("M", fields.pop("mission_id", None))
    steps: Fields = {"completed_steps": [], "in_progress": "", "remaining_steps": []}
    fallback: Fields = {
        "mode": "AGENT_RESUME",
        "from": {
            "agent_id": text_of(fields, "from", "from_agent", "owner") or UNKNOWN,
            "model": UNKNOWN,
        },
        "to": {
            "role": text_of(fields, "to", "to_agent") or UNKNOWN,
            "model_pref": [],
            "required_capabilities": [],
        },
        "task_id": UNKNOWN,
        "mission_id": mission_id or named,
        "task_progress": {"current_step": text_of(fields, "title") or UNKNOWN, **steps},
        "artifacts": {"completed": [], "context_snapshot_ref": "", "markdown_ref": ""},
        "next_action": text_of(fields, "next_step", "next_milestone_after") or UNKNOWN,
        "constraints": [],
        "verification": {"commands_run": [], "commands_needed": [], "known_failures": []},
        "produced_at": _time(fields, "created_at", "date", "timestamp") or source.first_seen(path),
    }
    record = coerce(Handoff, fields, fallback, notes)
    note_assumed("mode", fields, record.mode, notes)
    return Conversion(path, record, notes)


def conversation(source: Source, path: str, fields: Fields) -> Conversion:
    notes: list[str] = []
    fallback = {"created_at": source.first_seen(path), "updated_at": source.last_seen(path)}
    return Conversion(path, coerce(Conversation, fields, fallback, notes), notes)


def _time(fields: Fields, *keys: str) -> str | None:
    return time_in(text_of(fields, *keys))
