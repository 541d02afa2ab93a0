"""Work out what `show` and `list` say of a record beyond what its file holds."""

from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import Record, instant


def created(record: Record) -> float:
    fields = vars(record)
    time = fields.get("created_at") or fields.get("started_at") or fields["produced_at"]
    return instant(time).timestamp()


def as_shown(record: Record) -> Record:
    """Fill in a mission's current milestone and latest time, which would conflict if stored."""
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
