"""Parse dates as people write them. One that could mean two days is refused, never guessed."""

import re
from datetime import UTC, date, datetime

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_SHORT_MONTHS = [month[:3] for month in _MONTHS]
_MONTH = rf"(?P<month>(?:{'|'.join(_SHORT_MONTHS)})[a-z]{{0,6}})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_CLOCK = (
    r"(?:(?:T|,? )(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_CLEAR_DATES = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)日?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<year>\d{{4}})[- ]{_MONTH}[- ]{_DAY}",
    rf"{_DAY}(?:\. | of |[- ]){_MONTH},?[- ](?P<year>\d{{4}})",
    rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
)
_YEAR_LAST = r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4})"
_FLAGS = re.IGNORECASE | re.ASCII


def parse_iso(text: str) -> datetime:
    """Parse ISO 8601, also in lower case, with slashes or with `UTC`. Raise ValueError if not."""
    return datetime.fromisoformat(re.sub(" UTC| Z", "Z", text.strip().upper()).replace("/", "-"))


def parse(text: str) -> date | datetime:
    """Parse a text that is one date, or one date and time. Raise ValueError if it is not.

    The result has a time zone only if the text names one.
    """
    text = re.sub(" utc$", " Z", text, flags=_FLAGS)
    text = re.sub(r"^(?:mon|tue|wed|thu|fri|sat|sun),? ", "", text, flags=_FLAGS)
    text = re.sub(r"^(\w+ \d+) (\d+:[\d:]+) (\d{4})", r"\1 \3 \2", text)  # as `git log` prints it
    found = next(filter(None, (re.fullmatch(f + _CLOCK, text, _FLAGS) for f in _CLEAR_DATES)), None)
    if not found:
        return parse_iso(text)
    month = found["month"].lower()
    if month.isalpha() and not any(name.startswith(month) for name in _MONTHS):
        raise ValueError(f"{month} is not a month")
    moment = _moment(found.groupdict())
    return moment if found["clock"] else moment.date()


def find(text: str) -> datetime | None:
    """Return the first date in a text. With no time of day it is midnight, and with no zone UTC."""
    forms = (rf"(?<!\d){form}(?!\d){_CLOCK}" for form in (*_CLEAR_DATES, _YEAR_LAST))
    matches = filter(None, (re.search(form, text, _FLAGS) for form in forms))
    if not (found := min(matches, key=lambda match: match.start(), default=None)):
        return None
    try:
        moment = _moment(found.groupdict())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _moment(parts: dict[str, str]) -> datetime:
    month, day = _month_and_day(parts)
    hour, _, rest = (parts["clock"] or "0:00").partition(":")
    half = (parts["half"] or "").lower()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return parse_iso(f"{parts['year']}-{month:02}-{day:02}T{hours:02}:{rest}{parts['zone'] or ''}")


def _month_and_day(parts: dict[str, str]) -> tuple[int, int]:
    if month := parts.get("month"):
        number = int(month) if month.isdigit() else _SHORT_MONTHS.index(month[:3].lower()) + 1
        return number, int(parts["day"])
    one, other = int(parts["one"]), int(parts["other"])
    if parts["mark"] == ".":  # Only those who put the day first write dots.
        return other, one
    if one != other and max(one, other) <= 12:
        raise ValueError("either number could be the month")
    return min(one, other), max(one, other)
