"""Times and durations, as people type them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from git_agent.cli.framework import Callback

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?)[ .]?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)?"
)


def _duration(text: str) -> float | None:
    found = _DURATION.fullmatch(text.strip().lower())
    return float(found[1]) * _SECONDS[(found[2] or "s")[0]] if found else None


class Seconds(click.ParamType[float]):
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds = _duration(str(value))
        if seconds is None:
            self.fail(f"{value!r} is not a duration such as 90, 10m or 2h", param, ctx)
        return seconds


class Moment(click.ParamType[datetime]):
    """A date or time, in the local zone unless it names one, or a distance from now."""

    name = "time"

    def __init__(self, direction: int) -> None:
        self._direction = direction

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        text = str(value).strip().lower()
        text = {"now": "0s", "yesterday": "1d ago", "tomorrow": "1d"}.get(text, text)
        distance = re.sub(r"[ .]ago$", "", text)
        direction = self._direction if distance == text else -1
        try:
            if not text.isdigit() and (seconds := _duration(distance)) is not None:
                return datetime.now(UTC) + direction * timedelta(seconds=seconds)
            spelled = text.upper().replace("/", "-").replace(" UTC", "Z")
            return datetime.fromisoformat(spelled).astimezone()
        except (ValueError, OverflowError):
            forms = "2026-03-01, 2026-03-01T09:30Z, 2h or 3 days"
            self.fail(f"{value!r} is not a time such as {forms}", param, ctx)


PAST, FUTURE = Moment(-1), Moment(+1)


def deadline(_: click.Context, __: click.Parameter, moment: datetime | None) -> str | None:
    """An option's callback, for an expiry as records spell it."""
    from git_agent.records.model import timestamp

    if moment and moment <= datetime.now(UTC):
        raise click.BadParameter(f"{timestamp(moment)} has passed already")
    return timestamp(moment) if moment else None


def expires_option(text: str) -> Callable[[Callback], Callback]:
    text = f"{text}: a time, or a distance such as 2h or 3d."
    return click.option("--expires", "expires_at", type=FUTURE, callback=deadline, help=text)
