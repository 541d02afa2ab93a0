"""Times and durations, as people type them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import click

from git_agent import dates
from git_agent.command.declare import Callback

_DAY = 86_400
_UNITS = {
    ("s", "sec", "second", ""): 1,
    ("m", "min", "minute"): 60,
    ("h", "hr", "hour"): 3_600,
    ("d", "day"): _DAY,
    ("w", "week"): 7 * _DAY,
    ("mo", "month"): 30 * _DAY,
    ("y", "year"): 365 * _DAY,
}
_SECONDS = {
    spelling: seconds
    for names, seconds in _UNITS.items()
    for name in names
    for spelling in (name, f"{name}s" if len(name) > 1 else name)
}
_AMOUNT = re.compile(r"(\d{1,9}+(?:\.\d++)?+)[ .]?+([a-z]++|$)[ .]?+")
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def _duration(text: str) -> float | None:
    """Return the seconds in text such as 90, 10m, 1h30m or 3 days, or None."""
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _SECONDS for _, unit in amounts):
        return None
    return sum(float(number) * _SECONDS[unit] for number, unit in amounts)


class Seconds(click.ParamType[float]):
    """A duration, in seconds unless it names a unit."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds = _duration(value.strip().lower()) if isinstance(value, str) else float(value)
        if seconds is None:
            self.fail(f"{value!r} is not a duration such as 90, 10m or 2h", param, ctx)
        return seconds


@dataclass(frozen=True)
class Moment(click.ParamType[datetime]):
    """A date or time, in the local zone unless it names one, or a distance from now."""

    name = "time"
    direction: int
    """Which way a bare distance such as 2h points."""
    time_of_day: time = time.min
    """What a bare date stands for."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        text = " ".join(str(value).lower().replace(",", " ").split())
        try:
            return (self._from_now(text) or self._by_calendar(text)).astimezone()
        except (ValueError, OverflowError, OSError):
            forms = "2026-03-01 (the year first), 1 March 2026, 2026-03-01T09:30Z, 2h or 3 days"
            self.fail(f"{value!r} is not a time such as {forms}", param, ctx)

    def _from_now(self, text: str) -> datetime | None:
        text = re.sub(r"^last[ .](\w+)$", r"1 \1 ago", "0s" if text == "now" else text)
        distance = re.sub(r"^in |[ .]ago$", "", text)
        seconds = _duration(distance) if distance[-1:].isalpha() else None
        direction = -1 if text.endswith("ago") else 1 if text.startswith("in ") else self.direction
        return None if seconds is None else datetime.now(UTC) + timedelta(0, direction * seconds)

    def _by_calendar(self, text: str) -> datetime:
        if text in _DAYS_FROM_TODAY:
            day = date.today() + timedelta(_DAYS_FROM_TODAY[text])
            return datetime.combine(day, self.time_of_day)
        if text.startswith("@"):
            return datetime.fromtimestamp(int(text[1:]), UTC)
        found = dates.parse(text)
        return found if isinstance(found, datetime) else datetime.combine(found, self.time_of_day)


PAST, UP_TO, FUTURE = Moment(-1), Moment(-1, time.max), Moment(+1)


def _deadline(_: click.Context, __: click.Parameter, moment: datetime | None) -> str | None:
    """Return an expiry as a record's timestamp, and refuse one in the past."""
    from git_agent.records.model import timestamp

    if moment and moment <= datetime.now(UTC):
        raise click.BadParameter(f"{timestamp(moment)} has passed already")
    return timestamp(moment) if moment else None


def expires_option(text: str) -> Callable[[Callback], Callback]:
    """Add --expires. `text` says what lapses."""
    text = f"{text}: a time, or a distance such as 2h or 3d."
    return click.option("--expires", "expires_at", type=FUTURE, callback=_deadline, help=text)
