"""One mission from two, milestone by milestone. Both sides already use each id alike."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from git_agent.records.contract import Contract, Section
from git_agent.records.evidence import Evidence, Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Model, instant
from git_agent.records.resolution import Note
from git_agent.records.snapshot import Snapshot
from git_agent.rules.joining import explain, is_ahead, join_fields, join_record

M = TypeVar("M", bound=Model)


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
    base, kept, other = (side.evidence(contract.mission_id, milestone_id) for side in sides)
    if base in (kept, other):
        return other if kept == base and other.results else kept
    section = contract.section(milestone_id)
    ids: dict[tuple[str, str | None], str] = {one.wording: one.id for one in section.assertions}

    def under_its_id(result: Result) -> Result:
        """A series of patches goes on with the number that its assertion had at first."""
        wording, holder = (result.text, result.command), section.by_id.get(result.assertion_id)
        is_displaced = holder is not None and holder.wording != wording and wording in ids
        return result.evolve(assertion_id=ids[wording]) if is_displaced else result

    results = kept.results + [under_its_id(one) for one in other.results if one not in kept.results]
    # Later results replace earlier ones, so those that still count go last.
    results.sort(key=lambda r: ((r.text, r.command) in ids, r not in base.results, instant(r.at)))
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
    """An approval is for a whole assertion, so two edits of one are never mixed."""
    return other if kept == base else kept


def _join_items(
    base: Mapping[str, M],
    kept: Mapping[str, M],
    other: Mapping[str, M],
    join: Callable[[M | None, M, M], M],
) -> dict[str, M]:
    """What one side dropped is gone, unless the other side has worked on it."""
    return {
        id: join(base.get(id), kept[id], other[id]) if id in kept and id in other else item
        for id, item in {**kept, **other}.items()
        if (id in kept and id in other) or item != base.get(id)
    }
