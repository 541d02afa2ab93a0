"""Make users' text safe to show, and spell commands, lists and counts."""

import re
import shlex
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex


# Control characters, and the bidirectional overrides that reorder what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out every character that could move a cursor or start an escape sequence."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def inert_json(text: str) -> str:
    """Escape the same characters in JSON text, in a form that a parser reads back."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def same_line(text: str) -> str:
    """Put text on one line but keep its spaces, which may be part of a quoted argument."""
    return printable(text).replace("\n", "\\n")


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def command(*words: str) -> str:
    """Return a `git agent` command line that is safe to paste into a shell."""
    return shlex.join(["git", "agent", *words])


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def same_name(one: str | None, other: str | None) -> bool:
    """Return whether two actors are one person. Addresses get typed in any letter case."""
    if one is None or other is None:
        return False
    return one.strip().casefold() == other.strip().casefold()


def restore(path: str) -> str:
    """Return the git command that drops an uncommitted change to one file, from any directory."""
    return shlex.join(["git", "restore", "--source=HEAD", "--staged", "--worktree", f":/{path}"])


_LONG_RUN = 8


def spelled_out(text: str) -> str:
    r"""Return the text on one line, with `\u200b` for a zero-width space and so on."""
    if text.isascii() and text.isprintable():
        return text
    return _runs().sub(_escaped, text)


def spelled_out_keeping_tabs(text: str) -> str:
    return "\t".join(map(spelled_out, text.split("\t")))


def _escaped(run: "regex.Match[str]") -> str:
    escape, count = ascii(run[1])[1:-1], len(run[0])
    return escape * count if count < _LONG_RUN else f"{escape}{{{count} times}}"


@cache
def _runs() -> "regex.Pattern[str]":
    """Match one such character and its repeats. `re` does not know Unicode's properties."""
    import regex

    classes = r"\p{Default_Ignorable_Code_Point}\p{Other}\p{Separator}"
    # Symbols and letters whose glyph is blank: Braille, an object's place, Egyptian, Khitan, music.
    blanks = r"\u2800\ufffc\U00013441\U00013442\U00016fe4\U0001d159"
    return regex.compile(rf"(?! )([{classes}{blanks}])\1*+")
