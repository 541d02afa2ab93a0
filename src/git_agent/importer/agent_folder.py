"""Convert a `.agent/` folder that another tool wrote.

Such a folder was often never meant for git, so only records and their pages are taken from it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from pydantic import ValidationError

from git_agent.importer import decisions, missions, vocabulary
from git_agent.importer.coerce import (
    Fields,
    coerce,
    fields_in,
    id_from,
    keyed,
    listed,
    note_assumed,
    pop_state,
    text_of,
)
from git_agent.importer.dates import time_in
from git_agent.importer.decisions import UNKNOWN_DECISION, UNKNOWN_GATE, mission_of
from git_agent.importer.source import Conversion, ParsedSource, Source
from git_agent.records import codec, layout
from git_agent.records.codec import Unreadable
from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.handoff import Handoff
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.kinds import KINDS
from git_agent.records.run import Run
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.settling import status_following

_RECORD = re.compile(
    r"(?:missions/(?P<mission>M-[^/]+)/(?=handoffs/))?(?P<kind>decision|waitpoint|run|handoff)s/"
    r"(?P<name>[^/.][^/]*)\.json|conversations/(?P<thread>C-[^/]+)/conversation\.json",
    re.I,
)
_INDEX = re.compile(
    r"(?:decisions|waitpoints|runs|handoffs|missions|conversations)/index\.json", re.I
)
_PAGE = re.compile(r"(?:missions/M-[^/]+/)?handoffs/[^/.][^/]*\.md", re.I)
_MISSION_FILE = re.compile(
    r"missions/(M-[^/]+)/(mission-plan\.md|command-log\.md|(?:mission|validation-contract|evidence)\.json"
    r"|milestones/MS-[^/]*\.(?:md|json))",
    re.I,
)
_NOT_A_RECORD = "not a record, and it may be private"


def is_one(source: Source) -> bool:
    return any(form.fullmatch(p) for p in source.paths for form in (_RECORD, _MISSION_FILE))


def read(source: Source, here: Snapshot) -> ParsedSource:
    parsed = ParsedSource()
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for path in source.paths:
        if found := _MISSION_FILE.fullmatch(path):
            folders[found[1]][found[2].lower()] = path
    mission_ids = {name: _mission(source, name, files, parsed) for name, files in folders.items()}
    _single_files(source, here, mission_ids, parsed)
    for path in source.paths:
        if _INDEX.fullmatch(path):
            _index(source, path, here, parsed)
        elif _PAGE.fullmatch(path):
            parsed.homes[path] = _home(path, mission_ids)
        elif path not in parsed.homes and path not in parsed.reasons:
            top, slash, _ = path.partition("/")
            is_among_records = top.lower().removesuffix("s") in KINDS
            parsed.reasons[path if is_among_records else top + slash] = _NOT_A_RECORD
    return parsed


@contextmanager
def _attempt(path: str, parsed: ParsedSource) -> Iterator[None]:
    """Note why a file cannot be converted, and go on with the others."""
    try:
        yield
    except Unreadable as problem:
        line = f"line {problem.line}: " if problem.line > 1 else ""
        parsed.reasons[path] = line + problem.cause
    except ValidationError as error:
        parsed.reasons[path] = codec.explain(error)[0]


def _mission(source: Source, folder: str, files: dict[str, str], parsed: ParsedSource) -> str:
    id = id_from("M", folder) or folder
    main = files.get("mission.json") or files.get("mission-plan.md") or next(iter(files.values()))
    with _attempt(main, parsed):
        if "mission.json" in files:
            id = id_from("M", fields_in(source, main).get("mission_id")) or id
        parsed.conversions.append(missions.convert(source, id, files))
    parsed.homes |= {path: _home(path, {folder: id}) for path in files.values()}
    return id


def _single_files(
    source: Source, here: Snapshot, missions: dict[str, str], parsed: ParsedSource
) -> None:
    found: dict[str, list[tuple[str, Fields, str | None]]] = defaultdict(list)
    ids: dict[str, str] = {}
    for path in source.paths:
        match = None if _INDEX.fullmatch(path) else _RECORD.fullmatch(path)
        if not match:
            continue
        kind, name = (match["kind"] or "conversation").lower(), match["name"] or match["thread"]
        prefix, key = KINDS[kind].prefix, f"{kind}_id"
        is_named_as_one = name.upper().startswith(f"{prefix}-")
        if is_named_as_one:
            parsed.homes[path] = _home(path, missions)
        with _attempt(path, parsed):
            fields = fields_in(source, path)
            if is_named_as_one or id_from(prefix, fields.get(key)):
                stated = fields.get(key) or fields.pop("id", None)
                fields[key] = id_from(prefix, stated) or id_from(prefix, name)
                ids[name], parsed.homes[path] = fields[key], _home(path, missions)
                mission = missions.get(match["mission"]) or id_from("M", match["mission"])
                found[kind].append((path, fields, mission))

    asked: list[Conversion] = []
    for path, fields, _ in found["decision"]:
        with _attempt(path, parsed):
            asked.append(decisions.convert(source, path, fields, ids))
    decisions.settle_successions(asked, here)
    parsed.conversions += asked
    by_id = {one.record.id: one.record for one in asked if isinstance(one.record, Decision)}

    def find(name: str) -> Decision | None:
        return here.decision(ids.get(name, name)) or by_id.get(ids.get(name, name))

    for kind in ("waitpoint", "run", "handoff", "conversation"):
        for path, fields, mission in found[kind]:
            with _attempt(path, parsed):
                if kind == "waitpoint":
                    conversion = waitpoint(source, path, fields, find)
                elif kind == "handoff":
                    conversion = handoff(source, path, fields, mission)
                else:
                    convert = run if kind == "run" else conversation
                    conversion = convert(source, path, fields)
                parsed.conversions.append(conversion)


def _index(source: Source, path: str, here: Snapshot, parsed: ParsedSource) -> None:
    folder = path.partition("/")[0].lower()
    parsed.homes[path] = _home(path, {})
    parsed.reasons[path] = "an index; its rows are not records"
    with _attempt(path, parsed):
        data = codec.parse_json(source.text(path))
        rows = map(keyed, listed(keyed(data).get(folder) if isinstance(data, dict) else data))
        ids = (str(id) for row in rows if (id := row.get(f"{folder[:-1]}_id") or row.get("id")))
        have = {one.record.id for one in parsed.conversions}
        have |= {PurePosixPath(file).stem for file in parsed.homes}
        parsed.missing[path] = [id for id in ids if id not in have and not here.locate(id)[1]]


def _home(path: str, mission_ids: dict[str, str]) -> str | None:
    """Return the same path under `.agent/`, or None if the checker would read it as a record."""
    top, *rest = path.split("/")
    if top.lower() == "missions" and len(rest) > 1:
        name = rest[-1].lower() if len(rest) == 2 else rest[-1]
        rest = [mission_ids.get(rest[0], rest[0]), *map(str.lower, rest[1:-1]), name]
    home = "/".join([layout.ROOT, top.lower(), *rest])
    place = layout.place_of(home)
    return None if place and place.model else home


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
