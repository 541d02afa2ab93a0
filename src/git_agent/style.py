"""Colour and columns for a terminal. Users' text passes through `text.py` before it gets here."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from click import style, unstyle

from git_agent.clock import whole_units
from git_agent.text import clip, one_line, printable

_COLOURS = {
    "green": ("approved", "completed", "passed", "released", "attested", "answered"),
    "red": (
        "rejected",
        "failed",
        "blocked",
        "expired",
        "revoked",
        "overruled",
        "stopped",
        "illegal",
        "regressed",
    ),
    "yellow": ("open", "pending", "revision_requested", "queued", "unsigned", "stale", "commented"),
    "cyan": ("active", "in_progress", "running"),
}
_UNITS = {"d": timedelta(days=1), "h": timedelta(hours=1), "m": timedelta(minutes=1)}
_STATES = {name: style(name, fg=colour) for colour, names in _COLOURS.items() for name in names}


def state(name: str) -> str:
    return _STATES.get(name, name)


def strong(text: str) -> str:
    return style(text, bold=True)


def faint(text: str) -> str:
    return style(text, dim=True)


def commit(oid: str, length: int = 7) -> str:
    return style(oid[:length], fg="yellow")


def brief(text: str, length: int = 80) -> str:
    """Users' text as one short line."""
    return clip(one_line(text), length)


def time(moment: str) -> str:
    if _is_unknown(moment):
        return "unknown time"
    try:
        return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M %z")
    except (OverflowError, ValueError):  # the local zone puts it past either end of the calendar
        return moment


def age(moment: str, now: datetime) -> str:
    if _is_unknown(moment):
        return "unknown time"
    since = datetime.fromisoformat(moment)
    counts = ((whole_units(since, now, unit), letter) for letter, unit in _UNITS.items())
    return next((f"{count}{letter} ago" for count, letter in counts if count > 0), "just now")


def _is_unknown(moment: str) -> bool:
    """An import writes the epoch where its source gives no time."""
    return datetime.fromisoformat(moment).timestamp() == 0


def fields(pairs: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """Labels beside their values. One with no value is left out."""
    return columns((faint(label), value) for label, value in pairs if value)


def section(title: str, lines: Iterable[str]) -> list[str]:
    """Nothing, not even the title, if there are no lines."""
    body = [f"  {line}" for line in lines]
    return ["", strong(title), *body] if body else []


def indented(text: str, margin: str = "    ") -> str:
    return "\n".join(f"{margin}{line}".rstrip() for line in printable(text).split("\n"))


def width(text: str) -> int:
    """In terminal cells, of which a Chinese character takes two."""
    plain = unstyle(text) if "\x1b" in text else text
    if plain.isascii():
        return len(plain)
    from rich.cells import cell_len

    return cell_len(plain)


def columns(rows: Iterable[Sequence[str]], margin: str = "") -> Iterator[str]:
    # The last cell is never padded, so wide text there costs no import.
    padded = list(zip(*rows, strict=True))
    for index, column in enumerate(padded[:-1]):
        sizes = {cell: width(cell) for cell in set(column)}
        full = max(sizes.values())
        padded[index] = tuple(cell + " " * (full - sizes[cell]) for cell in column)
    for row in zip(*padded, strict=True):
        yield margin + "  ".join(row).rstrip()


def step(id: str, source: str, target: str, actor: str) -> str:
    by = f" by {one_line(actor)}" if actor else ""
    return f"{strong(one_line(id))} {source} -> {state(target)}{by}"
