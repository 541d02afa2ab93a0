"""The steps behind each move: those that trailers declare, and the rest by inference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from git_agent.records.lifecycle import NEW, Step
from git_agent.rules.move import Move


def by_record(steps: Iterable[Step]) -> dict[str, list[Step]]:
    grouped: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        grouped[step.id].append(step)
    return grouped


def is_legal(step: Step) -> bool:
    if step.is_edit:
        return step.source in step.lifecycle.states
    return step.target in step.lifecycle.exits(step.source)


def steps_of(move: Move[Any], declared: Sequence[Step], actor: str) -> list[Step]:
    """Oldest first. Trailers that repeat an earlier commit's steps are left out."""
    lifecycle, state = move.lifecycle, move.source
    steps: list[Step] = []
    if move.imported_as:
        entry = next((s for s in declared if (s.source, s.target) == (NEW, state)), None)
        importer = entry.actor if entry else actor
        steps.append(Step(lifecycle, move.id, NEW, state, importer, not entry, imported=True))
    for claim in declared:
        is_on_the_way = claim.source in (lifecycle.route(state, move.target) or ())
        if is_legal(claim) and is_on_the_way and lifecycle.reaches(claim.target, move.target):
            steps += [*_inferred(move, state, claim.source, actor), claim]
            state = claim.target
    steps += _inferred(move, state, move.target, actor)
    return steps or [Step(lifecycle, move.id, move.source, move.target, actor, inferred=True)]


def _inferred(move: Move[Any], source: str, target: str, actor: str) -> Iterator[Step]:
    for old, new in pairwise(move.lifecycle.route(source, target) or ()):
        who = move.after.actor_of(old, new) or actor
        yield Step(move.lifecycle, move.id, old, new, who, inferred=True)
