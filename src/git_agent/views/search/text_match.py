"""Compare text whatever its letter case, accents and Unicode form, and find where it matches."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

_BEFORE, _AFTER = 40, 100
# Only the marks that people leave out when they type: accents, Hebrew and Arabic vowel points, and
# invisible joiners. Those of Thai, Devanagari and kana make another word.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"
    "\u0640\u064b-\u065f\u0670\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
# Unicode gives these no decomposition.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)


def fold(text: str) -> str:
    """Return the form in which text is compared."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", decomposed)).translate(_PLAIN)


def excerpt(text: str, words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """Return one line around the first of some folded words, and where in it each one is."""
    line = " ".join(text.split())
    spans = _spans(line, words)
    first, first_end = spans[0] if spans else (0, 0)
    start, end = max(first - _BEFORE, 0), first_end + _AFTER
    lead, tail = "..." * (start > 0), "..." * (end < len(line))
    shift = len(lead) - start
    inside = [(left + shift, min(right, end) + shift) for left, right in spans if left < end]
    return lead + line[start:end] + tail, inside


def _spans(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Return the ranges of the text that fold to any of the words, in order and apart."""
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    spans: list[tuple[int, int]] = []
    for start, end in _matches(text, pattern):
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _matches(text: str, pattern: str) -> Iterator[tuple[int, int]]:
    if text.isascii():
        yield from (match.span() for match in re.finditer(pattern, fold(text)))
        return
    import regex  # `re` does not know what a reader sees as one character.

    clusters = [(found.span(), fold(found[0])) for found in regex.finditer(r"\X", text)]
    origins = [span for span, folded in clusters for _ in folded]
    for match in re.finditer(pattern, "".join(folded for _, folded in clusters)):
        yield origins[match.start()][0], origins[match.end() - 1][1]
