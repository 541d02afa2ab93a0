"""Find steps that a squash or a cherry-pick has put into history twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from git_agent.history.commit_log import Entry
from git_agent.records.lifecycle import Step
from git_agent.records.snapshot import Snapshot
from git_agent.rules.checker import Report
from git_agent.text import same_name

_Story = tuple[int, int, int, str]


class Copy(NamedTuple):
    name: str
    """`COMMIT:INDEX`."""
    time: int
    entry: Entry


def spare_copies(left: Sequence[Copy], right: Sequence[Copy], merged: Snapshot) -> Iterator[str]:
    """Yield the names of the duplicate entries to leave out. Each side is given oldest first."""
    stories = [_stories(side) for side in (left, right)]

    def rank(copy: Copy, side: int) -> tuple[bool, bool, _Story]:
        """Prefer a copy that fits the record, then a declared one, then the fuller side's."""
        entry, record = copy.entry, merged.locate(copy.entry.id)[1]
        actor = record.actor_of(entry.source, entry.target) if record else None
        is_belied = actor is not None and not same_name(actor, entry.actor)
        return is_belied, entry.inferred, stories[side][entry.id]

    unpaired: dict[tuple[str, ...], list[Copy]] = defaultdict(list)
    for copy in right:
        unpaired[copy.entry[1:4]].append(copy)
    for copy in left:
        candidates = unpaired[copy.entry[1:4]]
        if twin := next((one for one in candidates if _are_one(copy.entry, one.entry)), None):
            candidates.remove(twin)
            yield twin.name if rank(copy, 0) < rank(twin, 1) else copy.name


def _stories(side: Sequence[Copy]) -> dict[str, _Story]:
    """Score how fully a side declares each record's steps. Lower is better.

    Only ancestry orders the log, so a record's steps stay in order if they come from one side.
    """
    by_id: dict[str, list[Copy]] = defaultdict(list)
    for copy in side:
        by_id[copy.entry.id].append(copy)
    return {
        id: (-len(own), sum(one.entry.inferred for one in own), own[0].time, own[0].name)
        for id, own in by_id.items()
    }


def _are_one(one: Entry, other: Entry) -> bool:
    if one.illegal != other.illegal or one.repair != other.repair:
        return False
    if not one.is_edit or one.inferred or other.inferred:
        return True
    if one.version and other.version:
        return one.version == other.version
    return same_name(one.actor, other.actor)


class PastStep(NamedTuple):
    commit: str
    source: str
    target: str
    actor: str | None
    """None if inferred."""


Earlier = Callable[[str], Iterable[PastStep]]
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


def _overlap(
    claims: Sequence[Step], state: str, history: Iterable[PastStep]
) -> tuple[int, set[str]]:
    """Return how many leading claims repeat the record's last steps, and those steps' commits."""
    recent, moves_left = [], len(claims)
    for past in history:
        recent.append(past)
        moves_left -= past.source != past.target
        if not moves_left or past.source == "new":
            break
    ends = (n for n in range(len(claims), 0, -1) if claims[n - 1].target == state)
    return next(((n, found) for n in ends if (found := _matched(claims[:n], recent))), (0, set()))


def _matched(claims: Sequence[Step], recent: Sequence[PastStep]) -> set[str]:
    """Return the commits that took the claimed steps.

    Other branches' edits may lie between them.
    """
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
