"""Convert a mission from whichever of its files exist."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from git_agent.importer import contracts, mission_pages, vocabulary
from git_agent.importer.coerce import Fields, coerce, fields_in, id_from, keyed, listed, text_of
from git_agent.importer.dates import time_in
from git_agent.importer.mission_pages import MILESTONE_ID
from git_agent.importer.source import Conversion, Source
from git_agent.records import layout
from git_agent.records.codec import Unreadable
from git_agent.records.contract import Contract, Section
from git_agent.records.import_manifest import UNKNOWN
from git_agent.records.mission import Milestone, Mission
from git_agent.text import clip

_OPTIONAL = re.compile(
    r"^\W*(?:waived\W)?optional\b|[(（][^()（）]{0,20}(?:optional|可选)[)）]", re.I
)
_PLAN, _RECORD, _CONTRACT = "mission-plan.md", "mission.json", "validation-contract.json"


@dataclass
class _MilestoneSources:
    """What each file says of one milestone."""

    record: Fields = field(default_factory=dict)
    page: Fields = field(default_factory=dict)
    plan: Fields = field(default_factory=dict)
    contract: list[Fields] = field(default_factory=list)


def convert(source: Source, id: str, files: Mapping[str, str]) -> Conversion:
    """Convert one mission. `files` maps each lower-case name in its folder to the source's path."""
    notes: list[str] = []
    record = _read(source, files, _RECORD)
    terms = _read(source, files, _CONTRACT)
    plan, rows = mission_pages.plan_in(_text(source, files, _PLAN))
    sources = _sources(source, files, listed(record.pop("milestones", None)), rows)
    own: list[Fields] = []
    for name, entry in sorted(contracts.entries_in(terms), key=lambda pair: pair[0] or ""):
        (sources[_spelling(name, sources)].contract if name else own).append(entry)
    if not sources:
        raise Unreadable("none of its files names a milestone, and a mission needs one")

    milestones = [_milestone(id, name, sources, notes) for name in sources]
    main = files.get(_RECORD) or files.get(_PLAN) or next(iter(files.values()))
    said = record.pop("status", None) or plan.get("status")
    fallback = {
        "title": id,
        "created_at": time_in(terms.get("created_at")) or source.first_seen(main),
        "updated_at": source.last_seen(main),
        **plan,
        "status": _state(said, milestones, notes),
        "milestones": _without_cycles(milestones, notes),
    }
    refs = {
        "validation_contract_ref": layout.contract(id),
        "command_log_ref": layout.command_log(id),
    }
    mission = coerce(Mission, record | refs | {"mission_id": id}, fallback, notes)
    return Conversion(main, mission, notes, _contract(id, own, sources, notes))


def _text(source: Source, files: Mapping[str, str], name: str) -> str:
    try:
        return source.text(files[name]) if name in files else ""
    except Unreadable as problem:
        raise Unreadable(f"{name}: {problem.cause}") from None


def _read(source: Source, files: Mapping[str, str], name: str) -> Fields:
    """Return a JSON file's fields. If it is unreadable, the whole mission is left out."""
    try:
        return fields_in(source, files[name]) if name in files else {}
    except Unreadable as problem:
        raise Unreadable(f"{name}:{problem.line}: {problem.cause}") from None


def _sources(
    source: Source, files: Mapping[str, str], recorded: list[object], rows: dict[str, Fields]
) -> dict[str, _MilestoneSources]:
    sources: dict[str, _MilestoneSources] = defaultdict(_MilestoneSources)
    for position, item in enumerate(recorded, 1):
        fields = {"title": item} if isinstance(item, str) else keyed(item)
        named = fields.pop("milestone_id", None) or fields.pop("id", None)
        id = id_from("MS", named) or f"MS-{position:03}"
        if id in sources:
            raise Unreadable(f"{_RECORD} lists {id} twice")
        sources[id].record = fields
    # mission.json is the authority on which milestones there are; pages may be of dropped ones.
    for id, row in rows.items():
        if _spelling(id, sources) in sources or not recorded:
            sources[_spelling(id, sources)].plan = row
    for name, path in files.items():
        found = name.endswith(".md") and MILESTONE_ID.match(name.removeprefix("milestones/"))
        id = _spelling(found[0].upper(), sources) if found else ""
        if found and (id in sources or not recorded) and not sources[id].page:
            page = mission_pages.milestone_in(_text(source, files, name))
            sources[id].page = page | {"milestone_ref": path.rpartition("/")[2]}
    return sources


def _spelling(id: str, sources: Mapping[str, _MilestoneSources]) -> str:
    return next((one for one in (id, id.upper(), f"MS-{id[3:].lower()}") if one in sources), id)


def _milestone(
    mission: str, id: str, sources: dict[str, _MilestoneSources], notes: list[str]
) -> Milestone:
    stated = sources[id]
    titled = (text_of(entry, "title", "goal") for entry in stated.contract)
    fallback = {"title": next(filter(None, titled), UNKNOWN), **stated.page, **stated.plan}
    fields = dict(stated.record)
    needs = listed(fields.pop("depends_on", fallback.get("depends_on")))
    named = (name for need in needs for name in MILESTONE_ID.findall(str(need)) or [need])
    wanted = dict.fromkeys(_spelling(id_from("MS", name) or "", sources) for name in named)
    if unknown := [name for name in wanted if name not in sources and MILESTONE_ID.match(name)]:
        notes.append(f"{id} depended on {', '.join(unknown)}, which no file describes")
    page = stated.page.get("milestone_ref")
    fields |= {
        "milestone_id": id,
        "status": _milestone_state(id, stated, notes),
        "depends_on": [name for name in wanted if name in sources and name != id],
        "validation_contract_ref": layout.contract(mission),
    }
    if page:
        fields["milestone_ref"] = f"{layout.mission_folder(mission)}/milestones/{page}"
    own_notes: list[str] = []
    milestone = coerce(Milestone, fields, fallback, own_notes)
    notes += (f"{id}: {note}" for note in own_notes)
    return milestone


def _milestone_state(id: str, stated: _MilestoneSources, notes: list[str]) -> str:
    """Return the state. Page or plan may be stale, so `planned` yields to what the other says."""
    pages = [stated.page.get("status"), stated.plan.get("status")]
    texts = [stated.record["status"]] if "status" in stated.record else pages
    said = [str(text) for text in texts if text]
    clear = [state for text in said if (state := vocabulary.MILESTONE.clear(text))]
    state = next((one for one in clear if one != "planned"), "planned")
    if len(set(clear)) > 1:
        notes.append(f"{id} is {clear[0]} on its page and {clear[1]} in the plan, so it is {state}")
    elif not said:
        notes.append(f"no file gives a status for {id}, so it is planned")
    elif not clear:
        notes.append(f'the status "{clip(said[0], 40)}" of {id} is unclear, so it is planned')
    return state


def _state(said: object, milestones: list[Milestone], notes: list[str]) -> str:
    state = vocabulary.MISSION.clear(said)
    has_begun = any(one.status != "planned" for one in milestones)
    if state is None or (state == "draft" and has_begun):
        state = "active" if has_begun else "draft"
        why = f'its state "{clip(str(said), 40)}" is unclear' if said else "it gives no state"
        notes.append(f"{why}, so by its milestones it is {state}")
    elif state == "completed" and (left := [one.id for one in milestones if not one.is_done]):
        notes.append(f"it says that it is complete, though {', '.join(left)} did not pass")
    return state


def _without_cycles(milestones: list[Milestone], notes: list[str]) -> list[Milestone]:
    try:
        TopologicalSorter({one.id: one.depends_on for one in milestones}).prepare()
    except CycleError:
        notes.append("its dependencies form a cycle, so those on later milestones are dropped")
        position = {one.id: index for index, one in enumerate(milestones)}
        return [
            one.evolve(depends_on=[id for id in one.depends_on if position[id] < position[one.id]])
            for one in milestones
        ]
    return milestones


def _contract(
    id: str, own: list[Fields], sources: dict[str, _MilestoneSources], notes: list[str]
) -> Contract:
    described: list[str] = []
    sections = [
        Section(
            milestone_id=name,
            optional=_is_optional(stated),
            assertions=contracts.assertions_in(stated.contract, described),
        )
        for name, stated in sources.items()
    ]
    assertions = contracts.assertions_in(own, described)
    if described:
        names = clip(", ".join(described), 90)
        notes.append(f"to be attested, as no exit code decides them: {names}")
    contract = Contract(schema_version=1, mission_id=id, assertions=assertions, milestones=sections)
    return contract.spelled_out()


def _is_optional(stated: _MilestoneSources) -> bool:
    sources = (stated.record, stated.page, stated.plan, *stated.contract)
    words = (str(one.get(key, "")) for one in sources for key in ("status", "title"))
    is_flagged = any(contracts.is_set(one.get("optional")) for one in sources)
    return is_flagged or any(_OPTIONAL.search(text) for text in words)
