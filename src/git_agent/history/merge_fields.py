"""Merge two versions of a record field by field. `kept` is the side that wins a conflict."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from git_agent.records.contract import Contract, Section
from git_agent.records.decision import Decision
from git_agent.records.evidence import Evidence, Result
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import Model, Record, instant
from git_agent.records.resolve_notes import Note
from git_agent.records.run import Run
from git_agent.records.snapshot import Snapshot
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
    joined = lead if lead.is_over or lead.round != rest.round else join_fields(base, lead, rest)
    if isinstance(joined, Run) and not (lead.is_over and lead is kept):
        events = _events(*(getattr(run, "events", []) for run in (base, kept, other)))
        return joined.evolve(events=events)
    return joined


def is_ahead(other: R, kept: R, base: R | None) -> bool:
    """Tell whether one side's state is further along than the other's.

    Of two states that lead to each other, such as blocked and active, the changed one is.
    """
    if isinstance(other, Decision) and isinstance(kept, Decision) and are_opposed(kept, other):
        return False
    if is_behind(kept, other) or is_behind(other, kept):
        return is_behind(kept, other)
    return base is not None and base.state == kept.state != other.state


def join_fields(base: M | None, lead: M, rest: M, **settled: object) -> M:
    """Take each field from the side that changed it, and from `lead` where both did."""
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
    """Yield notes on how a record was merged, or none if only one side changed it."""
    if kept == other or base in (kept, other):
        return
    lost = other if result.state == kept.state else kept
    if are_namesakes(kept, other):
        yield Note(id, f'kept "{kept.headline}"; the other side had "{other.headline}"')
    elif is_behind(lost, result):
        yield Note(id, f"took {_held(result)}, which is further than {told(lost)}")
    elif lost.state != result.state and result.state == kept.state:
        yield Note(id, f"kept {_held(kept)}; the other side had {told(other)}")
    elif result == kept:
        yield Note(id, f"both sides had {kept.state}; kept {told(kept)} over {told(other)}")
    elif isinstance(kept, Milestone) and told(kept) != told(other):
        yield Note(id, f"joined {told(kept)} and {told(other)} as {told(result)}")
    else:
        yield Note(id, "joined the changes of both sides")


def told(record: Record) -> str:
    """Describe a record's state, with who had it or what a person said when it got there."""
    if isinstance(record, Milestone) and record.owner and record.started_at:
        return f"{record.state} by {record.owner}"
    if not isinstance(record, Decision) or not record.resolved_by:
        return record.state
    said = ": ".join(filter(None, [record.selected_option, record.rationale]))
    return f"{record.state} by {record.resolved_by}" + (f" [{said}]" if said else "")


def _held(record: Record) -> str:
    return told(record) if isinstance(record, Milestone) else record.state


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
    """Merge two lists of events. Shared events keep their order, whatever their times."""
    base, kept, other = ({event.canonical(): event for event in side} for side in sides)
    shared = [event for key, event in kept.items() if key in other]
    added = [event for key, event in kept.items() if key not in other]
    added += [event for key, event in other.items() if key not in kept and key not in base]
    return shared + sorted(added, key=lambda event: instant(event.at))


class Sides(NamedTuple):
    base: Snapshot
    kept: Snapshot
    """The preferred side, which wins a clash. It need not be the default branch."""
    other: Snapshot


def join_mission(base: Mission | None, kept: Mission, other: Mission) -> Mission:
    by_id = _join_items(base.by_id if base else {}, kept.by_id, other.by_id, join_record)
    lead, rest = (other, kept) if is_ahead(other, kept, base) else (kept, other)
    return join_fields(base, lead, rest, milestones=list(by_id.values()) or kept.milestones)


def join_contract(sides: Sides, mission: Mission) -> Contract:
    contracts = [side.contract(mission.id) for side in sides]
    own, *sections = (
        _join_section(*(contract.sections.get(key) for contract in contracts), key=key)
        for key in (None, *mission.by_id)
    )
    return contracts[1].evolve(assertions=own.assertions, milestones=sections).spelled_out()


def join_evidence(sides: Sides, contract: Contract, milestone_id: str | None) -> Evidence:
    base, kept, other = (side.all_evidence(contract.mission_id, milestone_id) for side in sides)
    if base in (kept, other):
        return other if kept == base and other.results else kept
    section = contract.section(milestone_id)
    ids: dict[tuple[str, str | None], str] = {one.wording: one.id for one in section.assertions}

    def under_its_id(result: Result) -> Result:
        """Give a result its assertion's present id, since later patches keep using the old one."""
        wording, holder = (result.text, result.command), section.by_id.get(result.assertion_id)
        is_displaced = holder is not None and holder.wording != wording and wording in ids
        return result.evolve(assertion_id=ids[wording]) if is_displaced else result

    results = kept.results + [under_its_id(one) for one in other.results if one not in kept.results]
    # Later results replace earlier ones, so those that still count go last.
    results.sort(
        key=lambda r: (r.reopened, (r.text, r.command) in ids, r not in base.results, instant(r.at))
    )
    return kept.evolve(results=[]).with_results(results)


def explain_mission(
    base: Mission | None, kept: Mission, other: Mission, result: Mission
) -> Iterator[Note]:
    if kept.status != other.status and (
        base is None or base.status not in (kept.status, other.status)
    ):
        yield from explain(result.id, base, kept, other, result)
    for id, milestone in result.by_id.items():
        if id in kept.by_id and id in other.by_id:
            versions = base.by_id.get(id) if base else None, kept.by_id[id], other.by_id[id]
            yield from explain(qualified(result.id, id), *versions, milestone)


def _join_section(
    base: Section | None, kept: Section | None, other: Section | None, *, key: str | None
) -> Section:
    if kept is None or other is None:
        return kept or other or Section(milestone_id=key)
    by_id = _join_items(base.by_id if base else {}, kept.by_id, other.by_id, _either)
    return join_fields(base, kept, other, assertions=list(by_id.values()))


def _either(base: M | None, kept: M, other: M) -> M:
    """Pick one side's assertion whole. An approval covers all of it, so edits are never mixed."""
    return other if kept == base else kept


def _join_items(
    base: Mapping[str, M],
    kept: Mapping[str, M],
    other: Mapping[str, M],
    join: Callable[[M | None, M, M], M],
) -> dict[str, M]:
    """Merge items by key. What one side dropped is gone, unless the other side changed it."""
    return {
        id: join(base.get(id), kept[id], other[id]) if id in kept and id in other else item
        for id, item in {**kept, **other}.items()
        if (id in kept and id in other) or item != base.get(id)
    }
