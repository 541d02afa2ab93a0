"""Runs, handoffs and conversations that another tool wrote."""

from git_agent.importing import states
from git_agent.importing.dates import time_in
from git_agent.importing.fitting import Fields, fit, id_from, note_assumed, text_of
from git_agent.importing.source import Conversion, Source
from git_agent.records.conversation import Conversation
from git_agent.records.handoff import Handoff
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.run import Run
from git_agent.text import clip


def run(source: Source, path: str, fields: Fields) -> Conversion:
    notes: list[str] = []
    said = fields.pop("status", None)
    state = states.RUN.clear(said)
    if state is None:
        notes.append(f'its status "{clip(str(said), 40)}" is unclear, so it is queued')
    fallback = {
        "kind": "implement",
        "status": state or "queued",
        "agent_id": text_of(fields, "agent"),
        "activity": text_of(fields, "title", "scope"),
        "started_at": _time(fields, "dispatched_at", "created_at") or source.first_seen(path),
    }
    record = fit(Run, fields, fallback, notes)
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
    record = fit(Handoff, fields, fallback, notes)
    note_assumed("mode", fields, record.mode, notes)
    return Conversion(path, record, notes)


def conversation(source: Source, path: str, fields: Fields) -> Conversion:
    notes: list[str] = []
    fallback = {"created_at": source.first_seen(path), "updated_at": source.last_seen(path)}
    return Conversion(path, fit(Conversation, fields, fallback, notes), notes)


def _time(fields: Fields, *keys: str) -> str | None:
    return time_in(text_of(fields, *keys))
