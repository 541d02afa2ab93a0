"""Find the record that someone means by an id as they typed it."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from git_agent.errors import Refused
from git_agent.records import layout
from git_agent.records.kinds import FILED_KINDS
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import Record
from git_agent.records.snapshot import Snapshot
from git_agent.text import clip, command

R = TypeVar("R", bound=Record)


class UnknownId(Refused):
    kind = "unknown-id"


def filed_models() -> list[type[Record]]:
    """Return the model of each kind whose records have a file each. This imports them all."""
    return [kind.model for kind in FILED_KINDS.values()]


def find(snapshot: Snapshot, model: type[R], typed: str) -> R:
    record = _load(snapshot, id_among(snapshot, [model], typed))
    assert isinstance(record, model)
    return record


def find_any(snapshot: Snapshot, typed: str) -> tuple[str, Record]:
    """Return a record of any kind, with its full id, which for a milestone names its mission."""
    if "/" in typed or typed.upper().startswith("MS-"):
        mission, milestone = find_milestone(snapshot, typed)
        return qualified(mission.id, milestone.id), milestone
    id = typed if has_file(snapshot, typed) else id_among(snapshot, filed_models(), typed)
    record = _load(snapshot, id)
    return record.id, record


def find_milestone(snapshot: Snapshot, typed: str) -> tuple[Mission, Milestone]:
    """Find `M-x/MS-001` or `M-x/1`. While only one mission is unfinished, `MS-001` is enough."""
    mission_id, slash, milestone_id = typed.rpartition("/")
    if slash:
        mission = find(snapshot, Mission, mission_id)
    else:
        missions = [m for m in snapshot.all(Mission) if not m.is_over]
        if len(missions) != 1 or not typed.upper().startswith("MS-"):
            cause = f"{typed} does not name a milestone; write it like M-x/MS-001"
            raise UnknownId(cause, command("list", "milestones"))
        (mission,) = missions
    return mission, mission.by_id[milestone_id_in(mission, milestone_id)]


def find_section(snapshot: Snapshot, typed: str) -> tuple[Mission, str | None]:
    """Return the mission that is named, and the milestone's id if one is named too."""
    if "/" in typed or typed.upper().startswith("MS-"):
        mission, milestone = find_milestone(snapshot, typed)
        return mission, milestone.id
    return find(snapshot, Mission, typed), None


def milestone_id_in(mission: Mission, typed: str) -> str:
    own = typed.removeprefix(f"{mission.id}/")
    what = f"milestone of {mission.id} named"
    return match(own, mission.by_id, what, command("show", mission.id))


def match(typed: str, ids: Collection[str], what: str, listing: str) -> str:
    """Match an id in any letter case, without its prefix, by number, or by a unique start."""
    wanted = typed.strip().lower()
    if typed in ids:
        return typed
    spellings = {id: (id.lower(), id.lower().partition("-")[2]) for id in ids}
    number = wanted.rpartition("-")[2].lstrip("0") if wanted.startswith(("ms-", "vc-")) else wanted
    found = (
        [id for id, names in spellings.items() if wanted in names]
        or [id for id, (_, tail) in spellings.items() if number and tail.lstrip("0") == number]
        or [id for id, names in spellings.items() if any(n.startswith(wanted) for n in names)]
    )
    if len(found) == 1 and wanted:
        return found[0]
    if found and wanted:
        raise UnknownId(f"{typed} could be any of: {clip(', '.join(sorted(found)), 200)}", listing)
    import difflib  # only a mistake pays for it

    by_spelling = {names[0]: id for id, names in spellings.items()}
    near = [by_spelling[one] for one in difflib.get_close_matches(wanted[:200], by_spelling)]
    hints = [f"did you mean {' or '.join(near)}?"] if near else []
    raise UnknownId(f"there is no {what} {clip(typed, 120)}", *hints, listing)


def is_exact(snapshot: Snapshot, models: Sequence[type[Record]], typed: str) -> bool:
    """Return whether this is, letter for letter, the id of a record of one of these kinds."""
    is_of_a_kind = any(typed.startswith(f"{model.lifecycle.prefix}-") for model in models)
    return is_of_a_kind and has_file(snapshot, typed)


def has_file(snapshot: Snapshot, typed: str) -> bool:
    """Return whether this is, letter for letter, the id of a record with a file of its own."""
    return "-" in typed and "/" not in typed and snapshot.locate(typed)[0] is not None


def id_among(
    snapshot: Snapshot, models: Sequence[type[Record]], typed: str, others: Iterable[str] = ()
) -> str:
    """Return the id that is meant, among those of the snapshot and the `others`."""
    if is_exact(snapshot, models, typed):
        return typed
    what = "record" if models[1:] else models[0].lifecycle.kind
    paths = (path for model in models for path in snapshot.paths(model))
    ids = {place.id for path in paths if (place := layout.place_of(path))}
    listing = command("list", *([] if what == "record" else [f"{what}s"]))
    return match(typed, ids.union(others), what, listing)


def _load(snapshot: Snapshot, id: str) -> Record:
    path, record = snapshot.locate(id)
    if record is None:
        problem = snapshot.problem(path) if path else None
        where = f"{path}:{problem.line}: {problem.cause}" if problem else "its file is misnamed"
        raise Refused(f"{id} cannot be read: {where}", "correct the file, or run git agent repair")
    return record
