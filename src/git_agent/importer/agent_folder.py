"""Convert a `.agent/` folder that another tool wrote.

Such a folder was often never meant for git, so only records and their pages are taken from it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from pydantic import ValidationError

from git_agent.importer import decisions, json_records, missions
from git_agent.importer.coerce import Fields, fields_in, id_from, keyed, listed
from git_agent.importer.source import Conversion, ParsedSource, Source
from git_agent.records import codec, layout
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Decision
from git_agent.records.kinds import KINDS
from git_agent.records.snapshot import Snapshot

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
        prefix, key = KINDS[kind].lifecycle.prefix, f"{kind}_id"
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
                    conversion = json_records.waitpoint(source, path, fields, find)
                elif kind == "handoff":
                    conversion = json_records.handoff(source, path, fields, mission)
                else:
                    convert = json_records.run if kind == "run" else json_records.conversation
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
