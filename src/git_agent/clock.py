"""The present for a read, which can tell how long the read's answer stays true."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from typing import Any, Self


class WatchedTime(datetime):
    """A moment that notes the first later one with which it is compared.

    Until then every comparison comes out the same. Any other use, such as arithmetic or
    formatting, may give another result in the next instant, and is noted as such.
    """

    moment: datetime
    changes_at: datetime

    @classmethod
    def of(cls, moment: datetime) -> Self:
        watched = cls.combine(moment.date(), moment.timetz())
        watched.moment, watched.changes_at = moment, datetime.max.replace(tzinfo=UTC)
        return watched

    def __getattribute__(self, name: str) -> Any:
        if hasattr(datetime, name) and not name.startswith("__"):
            self._note(self.moment)
        return super().__getattribute__(name)

    def _note(self, other: object) -> datetime:
        if isinstance(other, datetime) and other is not self and other >= self.moment:
            self.changes_at = min(self.changes_at, other)
        return self.moment

    def __lt__(self, other: Any) -> bool:
        return bool(self._note(other) < other)

    def __le__(self, other: Any) -> bool:
        return bool(self._note(other) <= other)

    def __gt__(self, other: Any) -> bool:
        return bool(self._note(other) > other)

    def __ge__(self, other: Any) -> bool:
        return bool(self._note(other) >= other)

    def __add__(self, other: Any) -> Any:
        return self._note(self.moment) + other

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._note(self.moment) - other

    def __rsub__(self, other: Any) -> Any:
        return other - self._note(self.moment)


_WATCHED: ContextVar[WatchedTime | None] = ContextVar("watched", default=None)


def now() -> datetime:
    """Return the present. Code whose answer may be cached reads the clock only through this."""
    return _WATCHED.get() or datetime.now(UTC)


@contextmanager
def watched() -> Iterator[WatchedTime]:
    """Stop the clock that `now` reads, and watch how its time is used."""
    present = WatchedTime.of(datetime.now(UTC))
    token = _WATCHED.set(present)
    try:
        yield present
    finally:
        _WATCHED.reset(token)


def whole_units(since: datetime, until: datetime, unit: timedelta) -> int:
    """Return how many whole units of time lie between two moments."""
    if not isinstance(until, WatchedTime):
        return (until - since) // unit
    count = (until.moment - since) // unit
    until.changes_at = min(until.changes_at, since + (count + 1) * unit)
    return count


def start_of_hour(moment: datetime) -> datetime:
    """Return the last full hour, for a limit that need not move with every instant."""
    epoch, hour = datetime.fromtimestamp(0, UTC), timedelta(hours=1)
    return epoch + whole_units(epoch, moment, hour) * hour
