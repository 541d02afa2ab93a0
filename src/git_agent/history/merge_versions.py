"""List the versions of one record that a merge could choose from, best first.

A unit is what must be settled as a whole: a mission's folder, or any other single file.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.text_diff import union
from git_agent.history import merge_fields
from git_agent.history.merge_fields import Sides
from git_agent.records import command_log, layout
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Model, Record
from git_agent.records.renumbering import Renumbering
from git_agent.records.resolve_notes import Note, renumbered
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.records.vote import Use
from git_agent.rules.merges import are_namesakes


class MergeVersion(NamedTuple):
    files: Mapping[str, File | None]
    notes: Sequence[Note] = ()


def unit_of(path: str) -> str:
    place = layout.place_of(path)
    return layout.mission(place.id) if place and place.id.startswith("M-") else path


def name_of(unit: str) -> str:
    place = layout.place_of(unit)
    return place.id if place and place.id else unit


def files_of(unit: str, *snapshots: Snapshot) -> dict[str, File | None]:
    """Return a record's files in the first snapshot, with None for those only others have."""
    folder = unit.rpartition("/")[0]
    paths = {unit}
    if unit == layout.mission(name_of(unit)):
        found = (p for one in snapshots for p, _ in one.records.folder(folder).files(f"{folder}/"))
        paths.update(path for path in found if unit_of(path) == unit)
    return {path: snapshots[0].file(path) for path in sorted(paths)}


def renumbering_of(unit: str, sides: Sides) -> Renumbering:
    kept, other = sides.kept.load(Mission, unit), sides.other.load(Mission, unit)
    if not kept or not other or are_namesakes(kept, other) or kept.is_over:
        return Renumbering(name_of(unit), {})
    return Renumbering.apart(*sides, kept.id)


def joined(repo: Repository, unit: str, sides: Sides) -> Iterator[MergeVersion]:
    """Yield the versions that hold the work of both sides."""
    base, kept, other = (side.load(Record, unit) for side in sides)
    if isinstance(kept, Mission) and isinstance(other, Mission):
        yield from _missions(repo, unit, sides)
    elif kept and other:
        result = merge_fields.join_record(base, kept, other)
        notes = list(merge_fields.explain(kept.id, base, kept, other, result))
        yield MergeVersion(_stored(sides, result), notes)
    else:
        old, ours, theirs = (side.file(unit) for side in sides)
        is_theirs = theirs is not None and ours in (None, old) and theirs != old
        clashes = ours and theirs and len({old, ours, theirs}) == 3
        files = files_of(unit, sides.other if is_theirs else sides.kept, *sides)
        both = "used it" if sides.kept.load(Use, unit) else f"wrote {unit.rpartition('/')[2]}"
        note = Note(name_of(unit), f"both sides {both}; kept the preferred side's file")
        yield MergeVersion(files, [note] if clashes else [])


def one_sided(repo: Repository, unit: str, sides: Sides, side: Snapshot) -> dict[str, File | None]:
    """Return one side's records, with Markdown pages that hold what both sides wrote."""
    return files_of(unit, side, *sides) | _pages(repo, unit, sides)


def _missions(repo: Repository, unit: str, sides: Sides) -> Iterator[MergeVersion]:
    id, before, renumbering = name_of(unit), sides, renumbering_of(unit, sides)
    sides = Sides(
        renumbering.applied_to(sides.base), sides.kept, renumbering.applied_to(sides.other)
    )
    base, kept, other = (side.mission(id) for side in sides)
    assert kept and other
    if are_namesakes(kept, other) or kept.is_over:
        why = "they differ" if are_namesakes(kept, other) else f"it is {kept.status}"
        note = Note(id, f"kept the preferred side's mission whole, since {why}")
        yield MergeVersion(one_sided(repo, unit, sides, sides.kept), [note])
        return
    mission = merge_fields.join_mission(base, kept, other)
    notes = [
        *_renumbered(renumbering),
        *merge_fields.explain_mission(base, kept, other, mission),
    ]
    notes = notes or [Note(id, "joined the changes of both sides")]
    contract = merge_fields.join_contract(sides, mission)
    evidence = (merge_fields.join_evidence(sides, contract, k) for k in (None, *mission.by_id))
    files = dict.fromkeys(files_of(unit, *before, *sides)) | _pages(repo, unit, sides)
    files |= _stored(sides, mission, contract, *(one for one in evidence if one.results))
    yield MergeVersion(files, notes)
    if mission.status != kept.status:
        note = Note(id, f"kept {kept.status}, since the joined mission cannot be {mission.status}")
        yield MergeVersion(
            files | _stored(sides, mission.evolve(status=kept.status)), [*notes, note]
        )
    if "draft" in (kept.status, other.status) and kept.status != other.status:
        # With no base, nothing that the active side holds counts as reworded or removed.
        active, draft = sides[1:] if other.status == "draft" else sides[:0:-1]
        terms = merge_fields.join_contract(Sides(repo.snapshot(None), active, draft), mission)
        note = Note(id, "kept the assertions that the mission was activated with")
        yield MergeVersion(files | _stored(sides, terms), [*notes, note])


def _pages(repo: Repository, unit: str, sides: Sides) -> dict[str, File | None]:
    return {
        path: join_page(repo, path, *(side.file(path) for side in sides))
        for path in files_of(unit, *sides)
        if is_page(path)
    }


def is_page(path: str) -> bool:
    place = layout.place_of(path)
    return place is not None and place.model is None


def _stored(sides: Sides, *models: Model) -> dict[str, File | None]:
    """Return files for merged records, reusing a side's bytes so that nothing is reformatted."""
    files = {}
    for model in models:
        path = layout.path_of(model)
        holder = next((side for side in sides[1:] if side.parse(path) == model), None)
        files[path] = (holder or sides.kept.with_models(model)).file(path)
    return files


def _renumbered(renumbering: Renumbering) -> Iterator[Note]:
    for old, new in renumbering.milestones.items():
        yield renumbered(qualified(renumbering.mission_id, new), old)
    for key, new_ids in renumbering.assertions.items():
        for old, new in new_ids.items():
            subject = qualified(renumbering.mission_id, key)
            yield Note(subject, f"{new} was {old}, which both sides added")


_BOM = "\ufeff"


def join_page(
    repo: Repository, path: str, base: File | None, kept: File | None, other: File | None
) -> File | None:
    """Merge a Markdown page, keeping the byte order mark and the line ends of `kept`."""
    if other in (base, kept) or kept == base:
        return other if kept == base else kept
    if not kept or not other or not other.is_regular:
        return kept or other
    raw = [as_text(repo.blob_cache.read(file)) if file else "" for file in (base, kept, other)]
    texts = [text.removeprefix(_BOM).replace("\r\n", "\n") for text in raw]
    place = layout.place_of(path)
    is_log = place is not None and path == layout.command_log(place.id)
    page = _join_log(repo, texts) if is_log else union(repo.git, *texts)
    page = page.replace("\n", "\r\n") if "\r\n" in raw[1] else page
    return repo.blob_cache.add(as_bytes(_BOM * raw[1].startswith(_BOM) + page))


def _join_log(repo: Repository, texts: Sequence[str]) -> str:
    """Merge a log by section, so that no entry ends up under the other side's new heading."""
    base, kept, other = map(command_log.sections, texts)
    # A branch that is picked commit by commit has sections in its base that never arrived.
    merged = (
        union(repo.git, base.get(name, ""), kept[name], other[name])
        if name in kept and name in other
        else section
        for name, section in (kept | other).items()
        if name in kept or section != base.get(name)
    )
    return "\n".join(filter(str.strip, map(command_log.tidied, merged)))
