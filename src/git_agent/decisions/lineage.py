"""Index the chains of superseded decisions, all in one pass."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from git_agent.records.decision import Decision


class Lineage(NamedTuple):
    """A decision's predecessors, its successor, and the latest decision of its chain."""

    earlier: list[Decision]
    successor: Decision | None
    latest: Decision
    """The end of the chain."""
    steps_to_latest: int


def lineages(decisions: Iterable[Decision]) -> dict[str, Lineage]:
    """Return the lineage of each decision that supersedes or is superseded, by id."""
    by_id = {decision.id: decision for decision in decisions}
    earlier: dict[str, list[Decision]] = defaultdict(list)
    for decision in by_id.values():
        if decision.superseded_by_decision_id in by_id:
            earlier[decision.superseded_by_decision_id].append(decision)
    ends = (by_id[id] for id in list(earlier) if by_id[id].superseded_by_decision_id not in by_id)
    pending: list[tuple[Decision, Decision | None, Decision, int]] = [(e, None, e, 0) for e in ends]
    found = {}
    for decision, successor, latest, steps in pending:
        found[decision.id] = Lineage(earlier[decision.id], successor, latest, steps)
        pending += ((one, decision, latest, steps + 1) for one in earlier[decision.id])
    return found
