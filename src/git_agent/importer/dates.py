"""Dates as people write them. One that could mean two days is not guessed at."""

import re
from datetime import UTC, datetime

from git_agent.records.model import timestamp

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_CLOCK = (
    r"(?:(?:T|,? )(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d){_CLOCK}", re.I | re.A)
    for form in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<year>\d{{4}})[- ]{_MONTH}[- ]{_DAY}",
        rf"{_DAY}(?:\. | of |[- ]){_MONTH},?[- ](?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4})",
    )
]


def time_in(text: object) -> str | None:
    """The first date in a text. With no time of day it is midnight, and with no zone UTC."""
    if not isinstance(text, str):
        return None
    matches = filter(None, (form.search(text[:200]) for form in _FORMS))
    found = min(matches, key=lambda match: match.start(), default=None)
    try:
        return timestamp(_moment(found.groupdict())) if found else None
    except (ValueError, OverflowError):
        return None


def _moment(parts: dict[str, str]) -> datetime:
    month, day = _month_and_day(parts)
    hour, _, rest = (parts["clock"] or "0:00").partition(":")
    half = (parts["half"] or "").lower()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    spelled = f"{parts['year']}-{month:02}-{day:02}T{hours:02}:{rest}{parts['zone'] or ''}"
    moment = datetime.fromisoformat(spelled)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _month_and_day(parts: dict[str, str]) -> tuple[int, int]:
    if month := parts.get("month"):
        number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
        return number, int(parts["day"])
    one, other = int(parts["one"]), int(parts["other"])
    if parts["mark"] == ".":  # Only those who put the day first write dots.
        return other, one
    if one != other and max(one, other) <= 12:
        raise ValueError("either number could be the month")
    return min(one, other), max(one, other)
