"""Trailers that a stacked squash repeats from a branch that has already landed.

Most cannot follow from the record's present state, and are passed over for that reason. Those of
a cycle (failed, in progress) or of an edit could, so they are compared with the record's history.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_agent.records.lifecycle import Step
from git_agent.rules.checker import Report
from git_agent.text import same_name


class Past(NamedTuple):
    commit: str
    source: str
    target: str
    actor: str | None
    """None if inferred."""


Earlier = Callable[[str], Iterable[Past]]
"""A record's steps before the commit in question, newest first."""


def without_repeats(
    claims: dict[str, list[Step]], report: Report, earlier: Earlier
) -> dict[str, list[Step]]:
    first, *others = report.changes
    if others or all(len(steps) < 2 for steps in claims.values()):
        return claims
    states = {id: record.state for id in claims if (record := first.before.locate(id)[1])}
    is_stacked = any(claims[id][0].source != state for id, state in states.items())
    fresh = dict(claims)
    for id, state in states.items():
        if len(steps := claims[id]) > 1:
            count, commits = _overlap(steps, state, earlier(id))
            # With no other sign, only a repeat of one earlier squash is taken for a repeat.
            if is_stacked or (count > 1 and len(commits) == 1):
                fresh[id] = steps[count:]
    return fresh


def _overlap(claims: Sequence[Step], state: str, history: Iterable[Past]) -> tuple[int, set[str]]:
    """How many of the first claims are the record's last steps, and the commits that took them."""
    recent, moves_left = [], len(claims)
    for past in history:
        recent.append(past)
        moves_left -= past.source != past.target
        if not moves_left or past.source == "new":
            break
    ends = (n for n in range(len(claims), 0, -1) if claims[n - 1].target == state)
    return next(((n, found) for n in ends if (found := _matched(claims[:n], recent))), (0, set()))


def _matched(claims: Sequence[Step], recent: Sequence[Past]) -> set[str]:
    """Other branches' edits may lie between them."""
    left, commits = list(claims), set()
    for past in recent:
        claim = left[-1]
        is_same = (claim.source, claim.target) == (past.source, past.target)
        if is_same and (past.actor is None or same_name(past.actor, claim.actor)):
            commits.add(past.commit)
            left.pop()
        elif past.source != past.target:
            break
        if not left:
            return commits
    return set()
