"""Steps that both sides of a merge hold, since one side squashed or picked them from the other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_agent.history.log_pages import Entry
from git_agent.records.snapshot import Snapshot
from git_agent.text import same_name

_Story = tuple[int, int, int, str]


class Copy(NamedTuple):
    name: str
    """`COMMIT:INDEX`."""
    time: int
    entry: Entry


def spare_copies(left: Sequence[Copy], right: Sequence[Copy], merged: Snapshot) -> Iterator[str]:
    """The names of those to leave out. Each side is given oldest first."""
    stories = [_stories(side) for side in (left, right)]

    def rank(copy: Copy, side: int) -> tuple[bool, bool, _Story]:
        """Keep the one that the record bears out, then a declared one, then the better story's."""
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
    """How well a side tells each record's steps: less is better.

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
