"""Build the graph of a mission's milestones, and draw it for a terminal."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from git_agent.records.mission import Milestone, Mission


class MilestoneGraph(NamedTuple):
    milestones: list[Milestone]
    edges: list[tuple[str, str]]
    """From a dependency to the milestone that waits for it."""

    @classmethod
    def of(cls, mission: Mission) -> "MilestoneGraph":
        edges = [
            (dependency, milestone.id)
            for milestone in mission.milestones
            for dependency in milestone.depends_on
            if dependency in mission.by_id
        ]
        return cls(mission.milestones, edges)

    def around(self, focus: Collection[str], size: int) -> "MilestoneGraph":
        """Keep at most `size` milestones: those in focus, their neighbours, then the rest."""
        near = {id for edge in self.edges if edge[0] in focus or edge[1] in focus for id in edge}
        ranked = sorted(self.milestones, key=lambda one: (one.id not in focus, one.id not in near))
        kept = {milestone.id for milestone in ranked[:size]}
        return MilestoneGraph(
            [milestone for milestone in self.milestones if milestone.id in kept],
            [edge for edge in self.edges if kept.issuperset(edge)],
        )


_MOST_LANES = 16
# By whether the line goes up and down, then by whether it goes left and right.
_JOINTS = {
    (True, True): {(False, False): "│", (False, True): "├", (True, False): "┤", (True, True): "┼"},
    (True, False): {(False, True): "╰", (True, False): "╯", (True, True): "┴"},
    (False, True): {(False, True): "╭", (True, False): "╮", (True, True): "┬"},
}


class GraphRow(NamedTuple):
    drawing: str
    id: str | None = None
    """None for a row that only joins lanes."""


def rows(needs: Mapping[str, Sequence[str]], marks: Mapping[str, str]) -> list[GraphRow]:
    """Draw each id below all that it needs. A graph too wide to read becomes a plain list."""
    order = _in_order(needs)
    drawn = []
    for row in _draw(order, needs, marks):
        if len(row.drawing) > 2 * _MOST_LANES:
            return [GraphRow(marks[id], id) for id in order]
        drawn.append(row)
    return drawn


def _in_order(needs: Mapping[str, Sequence[str]]) -> list[str]:
    """Sort by dependencies, and otherwise keep the plan's order. A cycle comes last."""
    position = {id: index for index, id in enumerate(needs)}
    unmet = {id: {one for one in own if one in needs} for id, own in needs.items()}
    dependents = defaultdict(list)
    for id, own in unmet.items():
        for one in own:
            dependents[one].append(id)
    free, order = [(position[id], id) for id in needs if not unmet[id]], []
    while free:
        order.append(heapq.heappop(free)[1])
        for id in dependents[order[-1]]:
            unmet[id].remove(order[-1])
            if not unmet[id]:
                heapq.heappush(free, (position[id], id))
    return [*order, *(id for id in needs if unmet[id])]


def _draw(
    order: list[str], needs: Mapping[str, Sequence[str]], marks: Mapping[str, str]
) -> Iterator[GraphRow]:
    """Yield the rows. A milestone keeps its lane until the last one that needs it is drawn."""
    wanted = Counter(one for own in needs.values() for one in own)
    lanes: list[str | None] = []
    for id in order:
        above = [*lanes, None]
        wanted.subtract(needs[id])
        below = [one if one and wanted[one] else None for one in above]
        sources = [lane for lane, one in enumerate(above) if one in needs[id]]
        own = next((lane for lane in sources if not below[lane]), below.index(None))
        below[own] = id
        if sources:
            yield GraphRow(_join_lanes(above, below, {*sources, own}))
        cells = (marks[id] if one == id else "│" if one else " " for one in below)
        yield GraphRow(" ".join(cells).rstrip(), id)
        lanes = [one if one and wanted[one] else None for one in below]
        while lanes and lanes[-1] is None:
            lanes.pop()


def _join_lanes(above: list[str | None], below: list[str | None], joined: set[int]) -> str:
    cells = []
    for lane, (up, down) in enumerate(zip(above, below, strict=True)):
        left, right = min(joined) < lane <= max(joined), min(joined) <= lane < max(joined)
        if lane in joined:
            cells.append(_JOINTS[bool(up), bool(down)][left, right])
        else:
            cells.append("│" if up else "─" if left else " ")
        cells.append("─" if right else " ")
    return "".join(cells).rstrip()
