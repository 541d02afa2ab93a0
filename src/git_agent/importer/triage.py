"""Sort the converted records into those that are new, here already, or refused."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from git_agent.importer.decisions import UNKNOWN_DECISION
from git_agent.importer.source import Conversion, ParsedSource
from git_agent.importer.summary import RecordRow
from git_agent.records import layout
from git_agent.records.contract import Contract
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Model, Record
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.imports import was_judged_here
from git_agent.text import command


@dataclass
class Triage:
    new: list[Conversion] = field(default_factory=list)
    adopted: list[Conversion] = field(default_factory=list)
    """Valid records that were committed before `init`. They are listed, and not rewritten."""
    present: list[RecordRow] = field(default_factory=list)
    listed: dict[str, Record] = field(default_factory=dict)
    """What the manifest marks as imported, by full id."""
    reasons: dict[str, str] = field(default_factory=dict)
    models: list[Model] = field(default_factory=list)
    """All that is to be written."""


def triage(
    parsed: ParsedSource, here: Snapshot, older: Snapshot | None, refused: Mapping[str, str]
) -> Triage:
    """Sort the records. `refused` holds the checker's objections, by path and by id.

    For an import in place, `older` is the project as `init` found it.
    """
    found, paths = Triage(reasons=dict(parsed.reasons)), _record_paths(here)
    claimed: dict[str, str] = {}
    # Of two files with one id, the one that is named after it wins.
    for one in sorted(parsed.conversions, key=lambda c: f"/{c.record.id}." not in c.path):
        record, key = one.record, one.record.id.lower()
        models: list[Model] = [record, *([one.contract] if one.contract else [])]
        names = (record.id, *map(layout.path_of, models))
        refusal = next((refused[name] for name in names if name in refused), None)
        if key in paths and (existing := here.load(Record, paths[key])):
            if existing.id in here.imported:
                notes = _changes_since(record, existing, here)
            elif older is None:
                notes = [] if existing == record else ["another record has this id here"]
            elif refusal or key in claimed:
                notes = [refusal or f"{claimed[key]} has the same id"]
            else:
                claimed[key] = one.path
                _adopt(found, one, existing, here, older)
                continue
            found.present.append(RecordRow.of(existing, one.path, notes))
        elif refusal or key in claimed:
            found.reasons[one.path] = refusal or f"{claimed[key]} has the same id"
        else:
            claimed[key] = one.path
            found.new.append(one)
            found.listed |= dict(_parts(record))
            found.models += models
    return found


def _adopt(
    found: Triage, one: Conversion, existing: Record, here: Snapshot, older: Snapshot
) -> None:
    """Mark whatever has stayed as `init` found it. A step taken since is this project's own."""
    untouched = {
        id: part
        for id, part in _parts(existing)
        if (earlier := older.locate(id)[1]) and earlier.state == part.state
        if id not in here.imported and not was_judged_here(id, here)
    }
    corrections = list(_corrections(one, existing, here))
    found.listed |= untouched
    found.models += corrections
    notes = one.notes if corrections else []
    if untouched:
        found.adopted.append(Conversion(one.path, existing, notes))
    else:
        found.present.append(RecordRow.of(existing, one.path, notes))


def _parts(record: Record) -> Iterator[tuple[str, Record]]:
    """Yield a record and, for a mission, its milestones, each with its full id."""
    yield record.id, record
    if isinstance(record, Mission):
        yield from ((qualified(record.id, one.id), one) for one in record.milestones)


def _record_paths(here: Snapshot) -> dict[str, str]:
    places = ((path, layout.place_of(path)) for path, _ in here.records.files())
    return {p.id.lower(): path for path, p in places if p and issubclass(p.model or Model, Record)}


def _corrections(one: Conversion, existing: Record, here: Snapshot) -> Iterator[Model]:
    """Yield the legal changes that make a record which is here already usable."""
    path = layout.contract(existing.id)
    has_terms = one.contract and any(part.assertions for part in one.contract.sections.values())
    if one.contract and (has_terms or here.file(path)) and not here.load(Contract, path):
        # Once a mission is under way, making a milestone optional would need an approval.
        required = [part.evolve(optional=False) for part in one.contract.milestones]
        is_draft = existing.state == "draft"
        yield one.contract if is_draft else one.contract.evolve(milestones=required)
    if isinstance(existing, Waitpoint) and existing.status == "blocked":
        decision = here.decision(existing.decision_id)
        if decision and decision.status == "open":
            yield existing.evolve(status="pending")


def _changes_since(record: Record, existing: Record, here: Snapshot) -> list[str]:
    successor = getattr(record, "superseded_by_decision_id", None)
    if successor and successor != UNKNOWN_DECISION and existing.state != "superseded":
        supersede = command("decision", "supersede", existing.id, "--by", successor)
        return [f"the source has superseded it since; to follow: {supersede}"]
    known = {(id, part.state) for id, part in _parts(existing)}
    known |= {(id, here.imported[id].status) for id, _ in _parts(record) if id in here.imported}
    return [
        f"{id} is {part.state} in the source; an import never changes a record that is here"
        for id, part in _parts(record)
        if (id, part.state) not in known
    ]
