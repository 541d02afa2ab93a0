"""Read a mission's plan and its milestones' pages into the fields of mission.json."""

import re
from collections.abc import Iterator, Sequence

from git_agent.importer import markdown
from git_agent.importer.coerce import Fields
from git_agent.importer.dates import time_in
from git_agent.importer.document import DocumentSection
from git_agent.importer.vocabulary import as_key
from git_agent.text import clip

MILESTONE_ID = re.compile(r"(?<![A-Za-z0-9])MS-\d+[A-Za-z0-9]*", re.I)
_HEADING_LEAD = re.compile(
    r"^(?:mission(?: plan)?|milestone)?\s*[:：]?\s*(?:MS?-[\w.-]*\w)?\s*[-–—:：]*\s*", re.I
)
_COLUMNS = {
    "title": ("title", "name", "goal", "description", "目标"),
    "depends_on": ("depends on", "dependencies", "depends", "依赖", "前置"),
    "status": ("status", "state", "状态"),
    "owner": ("owner",),
}


def plan_in(text: str) -> tuple[Fields, dict[str, Fields]]:
    """Return the mission's fields, and those of each milestone by its id."""
    sections, fields = _parse(text)
    updates = filter(None, (time_in(value) for key, value in fields if key == "last updated"))
    mission = _common(sections, fields) | {"updated_at": max(updates, default=None)}
    milestones: dict[str, Fields] = {}
    for id, row in (*_table_rows(sections), *_outline(sections)):
        milestones.setdefault(id, row)
    return _present(mission), milestones


def milestone_in(text: str) -> Fields:
    sections, fields = _parse(text)
    named = dict(reversed(fields))
    depends = next((named[key] for key in _COLUMNS["depends_on"] if key in named), None)
    times = {f"{key}_at": time_in(named.get(key)) for key in ("started", "completed")}
    return _present(_common(sections, fields) | times | {"depends_on": depends})


def _parse(text: str) -> tuple[list[DocumentSection], list[tuple[str, str]]]:
    """Return the sections, and the fields under a heading about state or else at the top."""
    matter, sections = markdown.parse(text)
    about_state = [one for one in sections[2:] if re.search("stat(us|e)$|状态", one.name)]
    fields = [field for one in (*about_state, *sections[:2]) for field in one.fields()] + matter
    fields += [("status", one.lines[0]) for one in about_state if one.lines]
    return sections, [(as_key(key), line.text) for key, line in fields]


def _common(sections: Sequence[DocumentSection], fields: list[tuple[str, str]]) -> Fields:
    named = dict(reversed(fields))
    goals = (one.paragraphs[0].text for one in sections if one.name == "goal" and one.lines)
    goal = next(goals, named.get("goal", ""))
    heading = sections[1].heading if len(sections) > 1 and sections[1].level == 1 else ""
    title = _HEADING_LEAD.sub("", heading)
    return {
        "title": clip(re.split(r"\. |。", goal)[0], 100) if title[:1] in ("", "(") else title,
        "description": goal,
        "status": next((named[key] for key in ("state", "status", "状态") if key in named), None),
        "owner": named.get("owner"),
    }


def _table_rows(sections: Sequence[DocumentSection]) -> Iterator[tuple[str, Fields]]:
    for header, *rows in (table for section in sections for table in section.tables if table):
        keys = [as_key(cell.text) for cell in header] or [""]
        for row in (
            filter(None, rows)
            if "milestone" in keys[0] or keys[0] in ("id", "ms", "里程碑")
            else ()
        ):
            cells = dict(zip(keys, (cell.text for cell in row), strict=False))
            if found := MILESTONE_ID.match(row[0].text.strip("`")):
                fields = {
                    name: next((cells[key] for key in columns if key in cells), None)
                    for name, columns in _COLUMNS.items()
                }
                yield found[0].upper(), _present(fields)


def _outline(sections: Sequence[DocumentSection]) -> Iterator[tuple[str, Fields]]:
    """Yield the milestones that are headings, or the items of a list under `Milestones`."""
    for section in sections[2:]:
        if found := MILESTONE_ID.match(section.heading):
            own = {as_key(key).replace(" ", "_"): line.text for key, line in section.fields()}
            known = {key: own[key] for key in _COLUMNS if key in own}
            yield (
                found[0].upper(),
                _present({"title": _HEADING_LEAD.sub("", section.heading)} | known),
            )
        for line in section.paragraphs if section.name == "milestones" else ():
            if line.depth == 1 and (found := MILESTONE_ID.match(line.text)):
                yield found[0].upper(), _present({"title": _HEADING_LEAD.sub("", line.text)})


def _present(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if value}
