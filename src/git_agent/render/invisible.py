"""Spelling out the characters that a terminal hides, or draws like an ordinary space."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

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
