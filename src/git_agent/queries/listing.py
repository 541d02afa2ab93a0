"""The records of one snapshot, and the way `show` and `list` present them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_agent.errors import BadUsage
from git_agent.records.kinds import KINDS
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import Record, instant
from git_agent.records.snapshot import Snapshot
from git_agent.rules.files import unreadable
from git_agent.rules.finding import Finding


class Row(NamedTuple):
    id: str
    record: Record


def kind_named(typed: str) -> str:
    kind = typed.strip().lower().removesuffix("s")
    if kind not in KINDS:
        raise BadUsage(f"{typed} is not a kind of record", f"give one of: {'s, '.join(KINDS)}s")
    return kind


def states_named(typed: Collection[str], kinds: Collection[str]) -> set[str]:
    """A mistyped state must not look like an empty result."""
    known = dict.fromkeys(state for kind in kinds for state in KINDS[kind].lifecycle.states)
    words = (word for text in typed for word in text.split(","))
    states = {word.strip().lower().replace("-", "_").replace(" ", "_") for word in words}
    if unknown := states - known.keys():
        raise BadUsage(f"{min(unknown)!r} is not a state here", f"give one of: {', '.join(known)}")
    return states


def rows(
    snapshot: Snapshot, kind: str, states: Collection[str] = (), mission_id: str | None = None
) -> Iterator[Row]:
    """Oldest first; milestones in the order of their mission."""
    model = KINDS[kind]
    for record in sorted(snapshot.all(Mission if model is Milestone else model), key=created):
        if mission_id and getattr(record, "mission_id", None) != mission_id:
            continue
        if isinstance(record, Mission) and model is Milestone:
            found = [Row(qualified(record.id, one.id), one) for one in record.milestones]
        else:
            found = [Row(record.id, as_shown(record))]
        yield from (row for row in found if not states or row.record.state in states)


def created(record: Record) -> float:
    fields = vars(record)
    time = fields.get("created_at") or fields.get("started_at") or fields["produced_at"]
    return instant(time).timestamp()


def unreadable_files(snapshot: Snapshot, kinds: Collection[str]) -> list[Finding]:
    models = {Mission if KINDS[kind] is Milestone else KINDS[kind] for kind in kinds}
    paths = sorted(path for model in models for path in snapshot.paths(model))
    return [unreadable(path, problem) for path in paths if (problem := snapshot.problem(path))]


def as_shown(record: Record) -> Record:
    """A mission's current milestone and latest time are derived. Stored, they would conflict."""
    if not isinstance(record, Mission):
        return record
    steps = (time for one in record.milestones for time in (one.started_at, one.completed_at))
    current = current_milestone(record)
    derived = {
        "current_milestone_id": current.id if current else None,
        "updated_at": max([record.updated_at, *filter(None, steps)], key=instant),
    }
    return record.model_copy(update=derived)


def current_milestone(mission: Mission) -> Milestone | None:
    if mission.status not in ("active", "blocked"):
        return None
    unfinished = [one for one in mission.milestones if not one.is_done]
    begun = [one for one in unfinished if one.status != "planned"]
    running = [one for one in begun if one.status == "in_progress"]
    ready = (one for one in unfinished if not mission.unmet_dependencies(one))
    return next(iter(running or begun or ready), None)
