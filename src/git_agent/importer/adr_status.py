"""Turn the lines that give an ADR's status into a state. An unclear status is `open`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_agent.importer.dates import time_in
from git_agent.importer.document import Line
from git_agent.importer.vocabulary import DECISION, SUPERSEDED
from git_agent.text import clip

SUPERSEDED_BY = re.compile(rf"\b(?:{SUPERSEDED})\b[^.;]{{0,30}}?\b(?:by|with)\b:?", re.I)
SUPERSEDES = re.compile(
    r"\b(?<!nor )(?<!not )(?<!never )(?:super[sc]ee?des|replaces|obsoletes)\b:?", re.I
)
PARTLY = re.compile(r"\b(?:part(?:s|ly|ial|ially)?|points?|sections?|mostly|largely)\b|§", re.I)
# What follows one of these is about another ADR, whose title may hold any word.
_RELATION = re.compile(
    rf"{SUPERSEDES.pattern}|\b(?:amend|extend|refine|clarifie|relate|complement)(?:s|e?d)\b", re.I
)
_HEDGE = re.compile(
    r"\b(?:no|not|never|if|unless|until|once|subject to|awaiting|tbd|maybe"
    r"|(?:conditional|provisional|tentative)(?:ly)?|conditions?|reservations?"
    r"|(?:partial(?:ly)?|partly|in part|in principle)(?=\W*$)"
    r"|nicht|wenn|falls|sofern|vorläufig|teilweise|vorbehalt\w*|non|pas|si|sous réserve"
    r"|provisoire\w*|en attente|não|parcial\w*|partiel\w*|condicional\w*|provisóri[oa])\b"
    r"|条件|暫定|暂定|仮|一部|部分|未|待|予定|場合|如果|ではない",
    re.I,
)
_NOT_BUILT = re.compile(
    r"not (?:yet )?implemented|implementation (?:pending|in progress)|pending implementation", re.I
)
_UNTICKED = re.compile(r"\[ ?\]|☐")
_PREFIX = re.compile(r"^(?:\[x\]|:\w+:|status\b|[\W\d_])+", re.I)
_TITLE_TAG = re.compile(r"[\[(](?:super[sc]eded|deprecated|obsolete|rejected|withdrawn)[\])]", re.I)
_BANNER = re.compile(
    r"(?:\W*(?:note|warning|update)\W+)?\W*this (?:adr|decision|record|proposal|document)"
    r" (?:is|was|has been)(?: now| since)? (?=super[sc]ee?ded|replaced|deprecated)",
    re.I,
)
_NOTHING = re.compile(
    r"[\W_]*(?:$|(?:none|nothing|no|not|n/?a|null|tbd|if|(?:adr\W)?(?:x+|n+))\b)"
    r"| ?[-–—] \(| [a-z ]{4,20}: ",  # a dash with a remark, or the next field
    re.I,
)
_QUOTED_WORD = re.compile(r"""["“'`](\w+)["”'`]""")
_IN_ENGLISH = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (
            r"\b(?:ersetzt|abgelöst|remplacée?|(?:reemplazad|su[bs]*titu[ií]d|sostituit)[oa])"
            r" (?:durch|von|par|por|pel[oa]|da)\b",
            "Superseded by",
        ),
        (
            r"^\W*(?:ersetzt|remplace|reemplaza|sustituye|substitui)(?=:? \W*(?:adr|\d))",
            "Supersedes",
        ),
        (
            r"^\W*(?:ersetzt|abgelöst|remplacée?|(?:reemplazad|su[bs]*titu[ií]d)[oa])\b"
            r"|^\W*(?:置き?換え?済み?|已被?(?:取代|替代))",
            "Superseded ",
        ),
        (
            r"^(.{1,80}?) ?(?:により|によって|に|で)置き?換え?(?:済み?|られ\w*)?\W*$",
            r"Superseded by \1",
        ),
        (r"^\W*已?被 ?(.{1,80}?) ?(?:取代|替代)\W*$", r"Superseded by \1"),
        (
            r"^(.{1,80}?) ?を置き?換え?(?:る|ます)?\W*$|^(?:取代|替代)(?=\W*(?:adr|\d))",
            r"Supersedes \1",
        ),
    )
]


class AdrStatus(NamedTuple):
    state: str
    note: str | None = None
    """What the report says about it, if anything."""


def in_english(line: Line) -> Line:
    """Translate "superseded by" and "supersedes", so that one set of patterns reads them."""
    text = line.text
    for pattern, replacement in _IN_ENGLISH:
        text = pattern.sub(replacement, text)
    return line._replace(text=text)


def is_guidance(paragraph: Line) -> bool:
    """Recognise a template's leftover advice, which quotes the statuses to choose from."""
    quoted = set(map(DECISION.leading, _QUOTED_WORD.findall(paragraph.text))) - {None}
    return len(quoted) > 1 and not DECISION.leading(paragraph.text)


def tags_in(title: str) -> list[Line]:
    """Return each tag such as `[deprecated]`."""
    return [Line(tag[1:-1]) for tag in _TITLE_TAG.findall(title)]


def banners_in(lines: list[Line]) -> Iterator[Line]:
    """Yield each notice such as "This ADR is superseded by ..."."""
    for line in lines:
        opens_a_sentence = not line.continues or line.text[0].isupper()
        if opening := _BANNER.match(line.text):
            yield line._replace(text=line.text[opening.end() :])
        elif opens_a_sentence and SUPERSEDED_BY.match(line.text):
            yield line


def is_a_blank_field(line: Line) -> bool:
    """Recognise a `Superseded by:` that holds only a dash or a remark, as templates leave it."""
    field = SUPERSEDED_BY.match(line.text)
    return field is not None and _NOTHING.match(line.text, field.end()) is not None


def status_of(lines: Sequence[Line]) -> AdrStatus:
    ticked = [line.text for line in lines if not _UNTICKED.match(line.text)]
    texts = [_PREFIX.sub("", text) for text in _without_past_proposals(ticked)]
    own = [part for text in texts if (part := _RELATION.split(text)[0].strip())]
    if not own:
        return AdrStatus("open", "it has no status, so it is open")
    said = clip(" / ".join(texts), 80)
    if any(map(_is_wholly_superseded, own)):
        return AdrStatus("superseded")
    claims = {DECISION.clear(text) for text in own if DECISION.leading(text)}
    state = claims.pop() if len(claims) == 1 and DECISION.leading(own[0]) else None
    if state is None or state == "superseded" or _is_in_doubt(state, own):
        return AdrStatus("open", f'its status "{said}" is unclear, so it is open')
    if state == "canceled":
        return AdrStatus(state, f'its status "{said}" is recorded as canceled')
    is_dented = any(SUPERSEDED_BY.search(text) for text in own)
    return AdrStatus(
        state, "a part of it is superseded, and the rest stands" if is_dented else None
    )


def _without_past_proposals(texts: list[str]) -> list[str]:
    """Drop each dated `Proposed` that a later entry follows."""
    dated = {text: time for text in texts if (time := time_in(text))}
    latest = max(dated.values(), default="")
    past = {text for text, time in dated.items() if time < latest}
    return [
        text
        for text in texts
        if text not in past or DECISION.leading(_PREFIX.sub("", text)) != "open"
    ]


def _is_wholly_superseded(text: str) -> bool:
    found = SUPERSEDED_BY.search(text)
    lead = text[: found.end()] if found else text
    if PARTLY.search(lead) or _HEDGE.search(lead) or re.search(r"[|?]|\bbe\b", lead):
        return False
    state = DECISION.leading(text)
    return state == "superseded" or bool(found and state)


def _is_in_doubt(state: str, texts: list[str]) -> bool:
    """Weigh each word of the first line. Later lines may be prose, so only an ending counts."""
    first = _NOT_BUILT.sub("", texts[0])
    others = DECISION.anywhere(SUPERSEDED_BY.split(first)[0]) - {state}
    if state != "approved":
        return state == "open" and "approved" in others
    if others or _HEDGE.search(first):
        return True
    ended = {"rejected", "canceled", "superseded"}
    whole = (text for text in texts if not PARTLY.search(text))
    return any(DECISION.anywhere(text) & ended for text in whole)
