"""Where a mission's milestones go in a drawing that reads from left to right."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from git_agent.missions.graph import MilestoneGraph
from git_agent.records.mission import Milestone, Mission
from git_agent.text import one_line

WIDTH, HEIGHT = 172, 48
_GAP_ACROSS, _GAP_DOWN, _MARGIN = 32, 12, 3
_LABEL_CELLS = 22
_MOST = 60

Slot = str | tuple[str, str]
"""A milestone, or an edge on its way through a column."""


class Box(NamedTuple):
    milestone: Milestone
    label: str
    x: int
    y: int


class Arrow(NamedTuple):
    path: str
    is_met: bool


class Diagram(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def diagram_of(mission: Mission) -> Diagram:
    """Of a long mission, the part where the work is."""
    ahead = [one.id for one in mission.milestones if not one.is_done]
    graph = MilestoneGraph.of(mission).around(set(ahead[: _MOST // 2]), _MOST)
    depths, edges = _depths_and_edges(graph)
    tops, height = _stack(_columns(graph, depths, edges))

    def left(column: int) -> int:
        return _MARGIN + column * (WIDTH + _GAP_ACROSS)

    def arrow(source: str, target: str) -> Arrow:
        first, last = depths[source], depths[target]
        through = [tops[column, (source, target)] for column in range(first + 1, last)]
        levels = [tops[first, source] + HEIGHT // 2, *through, tops[last, target] + HEIGHT // 2]
        path = f"M{left(first) + WIDTH} {levels[0]}"
        for column, (start, end) in enumerate(pairwise(levels), first + 1):
            middle = left(column) - _GAP_ACROSS // 2
            path += f"C{middle} {start} {middle} {end} {left(column) - 6} {end}"
            path += f"H{left(column) + WIDTH}" if column < last else "h5m-4 -3.5l4 3.5l-4 3.5"
        return Arrow(path, mission.by_id[source].is_done)

    boxes = [
        Box(one, _label(one.title), left(depths[one.id]), tops[depths[one.id], one.id])
        for one in graph.milestones
    ]
    width = max(box.x for box in boxes) + WIDTH + _MARGIN
    return Diagram(width, height, boxes, [arrow(*edge) for edge in edges])


def _depths_and_edges(graph: MilestoneGraph) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """Without the edges that a longer way already implies."""
    needs: dict[str, list[str]] = {one.id: [] for one in graph.milestones}
    for source, target in graph.edges:
        needs[target].append(source)
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:  # What was there before `init` has never been judged.
        order, needs = list(needs), {id: [] for id in needs}
    if not any(needs.values()):  # One tall column would waste the page.
        return {id: index % 4 for index, id in enumerate(needs)}, []
    depths: dict[str, int] = {}
    ancestors: dict[str, set[str]] = {}
    edges: list[tuple[str, str]] = []
    for id in order:
        implied = {older for need in needs[id] for older in ancestors[need]}
        ancestors[id] = implied.union(needs[id])
        depths[id] = 1 + max((depths[need] for need in needs[id]), default=-1)
        edges += ((need, id) for need in needs[id] if need not in implied)
    return depths, edges


def _columns(
    graph: MilestoneGraph, depths: dict[str, int], edges: list[tuple[str, str]]
) -> list[list[Slot]]:
    """Each slot is ordered by where its edges come from, which avoids most crossings."""
    feeders: list[dict[Slot, list[Slot]]] = [defaultdict(list) for _ in set(depths.values())]
    for one in graph.milestones:
        feeders[depths[one.id]][one.id] = []
    for source, target in edges:
        way: list[Slot] = [
            source,
            *[(source, target)] * (depths[target] - depths[source] - 1),
            target,
        ]
        for column, (before, slot) in enumerate(pairwise(way), depths[source] + 1):
            feeders[column][slot].append(before)
    columns: list[list[Slot]] = []
    for fed in feeders:
        rank = {slot: index for index, slot in enumerate(columns[-1] if columns else ())}
        pull = {slot: fmean([rank[one] for one in fed[slot]] or [0]) for slot in fed}
        columns.append(sorted(pull, key=pull.__getitem__))
    return columns


def _stack(columns: list[list[Slot]]) -> tuple[dict[tuple[int, Slot], int], int]:
    """The top of each slot, with the columns centred, and the height of the whole."""

    def extent(slots: Iterable[Slot]) -> int:
        return sum(HEIGHT * isinstance(slot, str) + _GAP_DOWN for slot in slots)

    tallest, tops = max(map(extent, columns)), {}
    for index, column in enumerate(columns):
        top = _MARGIN + (tallest - extent(column)) // 2
        for slot in column:
            tops[index, slot] = top
            top += extent([slot])
    return tops, tallest - _GAP_DOWN + 2 * _MARGIN


def _label(title: str) -> str:
    line = one_line(title)
    fits = cell_len(line) <= _LABEL_CELLS
    return line if fits else set_cell_size(line, _LABEL_CELLS - 1).rstrip() + "…"
