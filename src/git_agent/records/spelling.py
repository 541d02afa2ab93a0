"""The spellings of a path or a ref that some file systems take for one name."""

import re
from typing import Literal
from unicodedata import normalize

# HFS+ passes over these, as git's core.protectHFS knows.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def folded(name: str, form: Literal["NFC", "NFD"] = "NFC") -> str:
    """Return the name in one letter case and one Unicode form, without ignorable characters."""
    return normalize(form, normalize("NFD", _IGNORABLE.sub("", name)).casefold())
