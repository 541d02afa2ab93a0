"""Colour and columns for a terminal. Users' text passes through `text.py` before it gets here."""

from collections.abc import Iterable, Iterator, Sequence

from click import style, unstyle

from git_agent.text import printable

_COLOURS = {
    "green": ("approved", "completed", "passed", "released"),
    "red": ("rejected", "failed", "blocked", "expired"),
    "yellow": ("open", "pending", "revision_requested", "queued"),
    "cyan": ("active", "in_progress", "running"),
}
_STATES = {name: style(name, fg=colour) for colour, names in _COLOURS.items() for name in names}


def state(name: str) -> str:
    return _STATES.get(name, name)


def strong(text: str) -> str:
    return style(text, bold=True)


def faint(text: str) -> str:
    return style(text, dim=True)


def commit(oid: str, length: int = 7) -> str:
    return style(oid[:length], fg="yellow")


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
    measured = [[(cell, width(cell)) for cell in row] for row in rows]
    widths = [max(size for _, size in column) for column in zip(*measured, strict=True)]
    for row in measured:
        cells = (cell + " " * (full - size) for (cell, size), full in zip(row, widths, strict=True))
        yield margin + "  ".join(cells).rstrip()
