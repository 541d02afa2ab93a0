"""Convert another tool's decisions, and make each imported verdict consistent."""

from collections.abc import Mapping, Sequence
from typing import Any

from git_agent.importer import vocabulary
from git_agent.importer.coerce import (
    Fields,
    coerce_fields,
    id_from,
    keyed,
    listed,
    note_assumed,
    note_lost,
    text_of,
)
from git_agent.importer.dates import time_in
from git_agent.importer.source import Conversion, Source
from git_agent.records.decision import DEFAULT_OPTIONS, VERDICT_OF, Decision
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.snapshot import Snapshot
from git_agent.text import clip, same_name

# The action that takes no resource of ours, so that approving it later unlocks nothing by accident.
UNKNOWN_GATE = {"action": "external_side_effect", "resource_ref": UNKNOWN}
UNKNOWN_DECISION = f"D-{UNKNOWN}"
_YES = ("approved", "accepted")


def convert(source: Source, path: str, fields: Fields, ids: Mapping[str, str]) -> Conversion:
    """Convert one decision. `ids` maps file names to ids, since a reference may use either."""
    notes: list[str] = []
    said = fields.pop("status", None)
    state = vocabulary.DECISION.clear(said)
    # Of a question, "active" or "done" need not mean that the answer was yes.
    if state is None or (state == "approved" and said.strip().lower() not in _YES):
        state = "open"
        notes.append(f'its status "{clip(str(said), 40)}" is unclear, so it is open')
    options = [names for one in listed(fields.get("options")) if (names := _names(one))]
    selected = next(iter(_names(fields.pop("selected_option", None))), None)
    named = (names[0] for names in options for name in names if same_name(name, selected))
    successor = id_from("D", text_of(fields, "superseded_by_decision_id", "superseded_by"))
    known = {
        "options": list(dict.fromkeys(names[0] for names in options)),
        "selected_option": next(named, selected),
        "superseded_by_decision_id": ids.get(successor or "", successor),
    }
    created = time_in(fields.get("created_at")) or source.first_seen(path)
    updated = time_in(fields.get("updated_at")) or source.last_seen(path)
    fallback = {
        "type": "approval",
        "requested_by": UNKNOWN,
        "prompt": text_of(fields, "question", "title", "summary") or UNKNOWN,
        "resolved_at": source.last_seen(path),
        "gate": UNKNOWN_GATE,
        "mission_id": mission_of(fields),
        "created_at": created,
        "updated_at": updated,
    }
    lost: list[str] = []
    own = {key: value for key, value in (fields | known).items() if value is not None}
    fitted = coerce_fields(Decision, own, fallback, lost)
    note_lost(lost, notes)
    note_assumed("type", fields, fitted["type"], notes)
    note_assumed("action", keyed(fields.get("gate")), fitted["gate"]["action"], notes)
    if len(options) < 2:
        notes.append("it has fewer than two options, which the schema demands, so some are added")
    return Conversion(path, with_verdict(fitted, state, notes), notes)


def mission_of(fields: Fields) -> str | None:
    related = listed(keyed(fields.get("relations")).get("mission_ids"))
    return id_from("M", related[0]) if len(related) == 1 else None


def with_verdict(fields: dict[str, Any], state: str, notes: list[str]) -> Decision:
    """Make the fields agree with the state, and invent nothing to that end."""
    options = list(fields.get("options") or DEFAULT_OPTIONS)
    selected = fields.get("selected_option")
    if state == "approved" and (selected or "").strip().lower() in ("reject", "revise"):
        state = "open"
        notes.append(f"it is approved but selects {selected}, so it is open")
    if state == "approved" and selected not in options:
        selected = selected or ("approve" if options == list(DEFAULT_OPTIONS) else UNKNOWN)
        options = list(dict.fromkeys([*options, selected]))
    if len(options) < 2:
        options.append("approve" if options == ["reject"] else "reject")
    verdict = {
        "status": state,
        "options": options,
        "selected_option": selected or VERDICT_OF[state] if state in VERDICT_OF else None,
        "resolved_by": None if state == "open" else text_of(fields, "resolved_by") or UNKNOWN,
    }
    verdict |= {"resolved_at": None} if state == "open" else {}
    verdict |= {} if state == "superseded" else {"superseded_by_decision_id": None}
    return Decision.model_validate(fields | verdict).spelled_out()


def settle_successions(conversions: Sequence[Conversion], here: Snapshot) -> None:
    """Report each successor that is missing, and break each cycle."""
    decisions = {one.record.id: one for one in conversions if isinstance(one.record, Decision)}
    next_of = {id: vars(one.record)["superseded_by_decision_id"] for id, one in decisions.items()}
    walked: dict[str, str] = {}
    for start in decisions:
        id = start
        while id in decisions and id not in walked and decisions[id].record.state == "superseded":
            walked[id], successor = start, next_of[id]
            if successor not in decisions and not here.decision(successor):
                _lose_successor(decisions[id], successor, "is not among the files")
            elif walked.get(successor) == start:
                _lose_successor(decisions[id], None, f"cannot be {successor}, which it supersedes")
            id = successor


def _lose_successor(conversion: Conversion, name: str | None, why: str) -> None:
    name = name or UNKNOWN_DECISION
    conversion.record = conversion.record.evolve(superseded_by_decision_id=name)
    conversion.notes.append(f"its successor {why}, so it names {name}")


def _names(option: object) -> list[str]:
    """Return the name that an option gets here, then the other names that the source uses."""
    if isinstance(option, str | int):
        return [str(option).strip()] if str(option).strip() else []
    fields = keyed(option)
    parts = (fields.get("id"), text_of(fields, "label", "title", "text", "description"))
    names = list(dict.fromkeys(name for part in parts if (name := str(part or "").strip())))
    is_verdict = names and names[0].lower() in DEFAULT_OPTIONS
    return names if is_verdict or len(names) < 2 else [": ".join(names), *names]
