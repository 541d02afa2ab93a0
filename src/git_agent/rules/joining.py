"""One version of a record from two. `kept` is the preferred side's, which wins a real clash."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

from git_agent.records.decision import Decision
from git_agent.records.model import Model, Record, instant
from git_agent.records.resolution import Note
from git_agent.records.run import Run
from git_agent.rules.merges import are_namesakes, are_opposed, is_behind

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=Record)
_ABSENT = object()


def join_record(base: R | None, kept: R, other: R) -> R:
    if other in (base, kept) or are_namesakes(kept, other):
        return kept
    if kept == base:
        # The other side is behind if it gave a step up in an earlier merge.
        return kept if is_behind(other, kept) else other
    lead, rest = (other, kept) if is_ahead(other, kept, base) else (kept, other)
    if isinstance(lead, Decision) and not lead.state == rest.state == "open":
        return lead  # A verdict answers the question as it stood.
    joined = lead if lead.is_over else join_fields(base, lead, rest)
    if isinstance(joined, Run) and not (lead.is_over and lead is kept):
        events = _events(*(getattr(run, "events", []) for run in (base, kept, other)))
        return joined.evolve(events=events)
    return joined


def is_ahead(other: R, kept: R, base: R | None) -> bool:
    """Of two states that lead to each other, such as blocked and active, the one that moved."""
    if isinstance(other, Decision) and isinstance(kept, Decision) and are_opposed(kept, other):
        return False
    if is_behind(kept, other) or is_behind(other, kept):
        return is_behind(kept, other)
    return base is not None and base.state == kept.state != other.state


def join_fields(base: M | None, lead: M, rest: M, **settled: object) -> M:
    """Each field from the side that changed it, and from `lead` where both did."""
    sides = [
        {key: value for key, value in side.as_json().items() if key not in settled} if side else {}
        for side in (base, lead, rest)
    ]
    fields = _joined(*sides)
    if "status" in fields:
        fields["status"] = sides[1]["status"]
    if times := [time for side in sides[1:] if (time := side.get("updated_at"))]:
        fields["updated_at"] = max(times, key=instant)
    return lead.evolve(**fields | settled)


def explain(id: str, base: R | None, kept: R, other: R, result: R) -> Iterator[Note]:
    """Nothing, where only one side changed the record."""
    if kept == other or base in (kept, other):
        return
    lost = other if result.state == kept.state else kept
    if are_namesakes(kept, other):
        yield Note(id, f'kept "{kept.headline}"; the other side had "{other.headline}"')
    elif is_behind(lost, result):
        yield Note(id, f"took {result.state}, which is further than {told(lost)}")
    elif lost.state != result.state and result.state == kept.state:
        yield Note(id, f"kept {kept.state}; the other side had {told(other)}")
    elif result == kept:
        yield Note(id, f"both sides had {kept.state}; kept {told(kept)} over {told(other)}")
    else:
        yield Note(id, "joined the changes of both sides")


def told(record: Record) -> str:
    """A state, with whatever a person said in taking it."""
    if not isinstance(record, Decision) or not record.resolved_by:
        return record.state
    said = ": ".join(filter(None, [record.selected_option, record.rationale]))
    return f"{record.state} by {record.resolved_by}" + (f" [{said}]" if said else "")


def _joined(base: Any, lead: Any, rest: Any) -> Any:
    if rest in (base, lead):
        return lead
    if lead == base:
        return rest
    if isinstance(lead, dict) and isinstance(rest, dict):
        sides = base if isinstance(base, dict) else {}, lead, rest
        fields = {key: _joined(*(s.get(key, _ABSENT) for s in sides)) for key in lead | rest}
        return {key: value for key, value in fields.items() if value is not _ABSENT}
    if isinstance(lead, list) and isinstance(rest, list):
        old, ours, theirs = map(_as_set, (base if isinstance(base, list) else [], lead, rest))
        dropped = old.keys() - (ours.keys() & theirs.keys())
        return [item for key, item in (ours | theirs).items() if key not in dropped]
    return lead


def _as_set(items: list[Any]) -> dict[str, Any]:
    return {json.dumps(item, sort_keys=True): item for item in items}


def _events(*sides: list[Any]) -> list[Any]:
    """What both sides share stays in its order, whatever the clocks say."""
    base, kept, other = ({event.canonical(): event for event in side} for side in sides)
    shared = [event for key, event in kept.items() if key in other]
    added = [event for key, event in kept.items() if key not in other]
    added += [event for key, event in other.items() if key not in kept and key not in base]
    return shared + sorted(added, key=lambda event: instant(event.at))
