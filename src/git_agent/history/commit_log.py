"""The log entries of one commit, as the cache stores them, and the walk from commit to commit."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

LEFT, RIGHT = 1, 2
BOTH = LEFT | RIGHT


class Entry(NamedTuple):
    kind: str
    id: str
    source: str
    target: str
    actor: str
    title: str
    mission: str | None
    version: str = ""
    """Tells two edits apart. Empty where a commit holds several, since only their sum is known."""
    inferred: bool = False
    imported: bool = False
    illegal: bool = False
    repair: bool = False
    note: str = ""
    """What `resolve` did."""
    deed: str = ""
    """`revoked` or `stopped`, for a vote that binds and changes no record."""

    answered: bool = False
    """Whether a reply in words closed the decision, which stores that as canceled."""
    failed_checks: Sequence[str] = ()
    """The assertions whose commands failed, each with its id, text and outcome."""

    @property
    def shown_target(self) -> str:
        return "answered" if self.answered else self.target

    @property
    def is_edit(self) -> bool:
        return self.source == self.target


class CommitLog(NamedTuple):
    oid: str
    parents: Sequence[str]
    generation: int
    """Greater than that of any parent, so it orders commits whatever the clocks say."""
    time: int
    subject: str
    is_clean: bool
    entries: Sequence[Entry]
    amendments: Mapping[str, str | None]
    """For a merge, earlier entries by `COMMIT:INDEX`: a new id, or None for a spare copy."""
    repaired: Mapping[str, bool]
    """The records that this commit repaired, each with whether that changed its state."""
    policy_since: str = ""
    """The earliest commit that has the same history of the policy as this one."""


class CacheDamaged(Exception):
    """Something in the cache is missing, or is not as it was written."""


Read = Callable[[str], CommitLog | None]


def amended(
    read: Read,
    sides: dict[str, int],
    until: int = 0,
    amendments: dict[str, str | None] | None = None,
) -> Iterator[tuple[CommitLog, int, dict[str, Entry]]]:
    """Yield each commit's log, and its entries by name as later merges have changed them."""
    amendments = dict(amendments or {})
    for log, side in _descend(read, sides, until):
        for name, id in log.amendments.items():
            amendments[name] = id and amendments.get(name, id)
        entries = {}
        for index, entry in enumerate(log.entries):
            name = f"{log.oid}:{index}"
            if id := amendments.pop(name, entry.id):
                entries[name] = entry if id == entry.id else entry._replace(id=id)
        yield log, side, entries


def _descend(read: Read, sides: dict[str, int], until: int) -> Iterator[tuple[CommitLog, int]]:
    """Yield each commit's log after those of its children, with the sides that reach it.

    It stops once only logs that the sides in `until` share are left.
    """
    queue: list[tuple[int, int, str, CommitLog]] = []

    def push(oids: Iterable[str]) -> None:
        for log in map(read, oids):
            if log is None:
                raise CacheDamaged
            heapq.heappush(queue, (-log.generation, -log.time, log.oid, log))

    push(sides)
    while any(sides[oid] != until for _, _, oid, _ in queue):
        log = heapq.heappop(queue)[-1]
        yield log, sides[log.oid]
        push([parent for parent in log.parents if parent not in sides])
        for parent in log.parents:
            sides[parent] = sides.get(parent, 0) | sides[log.oid]
