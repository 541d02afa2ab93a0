"""What an ADR's status lines say. Whatever is in doubt stays open."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from git_agent.importing import states
from git_agent.importing.dates import time_in
from git_agent.importing.page import Line
from git_agent.text import clip

SUPERSEDED_BY = re.compile(rf"\b(?:{states.SUPERSEDED})\b[^.;]{{0,30}}?\b(?:by|with)\b:?", re.I)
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
    r"|(?:conditional|provisional|tentative)(?:ly)?)\b",
    re.I,
)
_NOT_BUILT = re.compile(
    r"not (?:yet )?implemented|implementation (?:pending|in progress)|pending implementation", re.I
)
_UNTICKED = re.compile(r"\[ ?\]|☐")
_PREFIX = re.compile(r"^(?:\[x\]|:\w+:|status\b|[\W\d_])+", re.I)


class Status(NamedTuple):
    state: str
    note: str | None = None


def status_of(lines: Sequence[Line]) -> Status:
    ticked = [line.text for line in lines if not _UNTICKED.match(line.text)]
    texts = [_PREFIX.sub("", text) for text in _without_past_proposals(ticked)]
    own = [part for text in texts if (part := _RELATION.split(text)[0].strip())]
    if not own:
        return Status("open", "it has no status, so it is open")
    said = clip(" / ".join(texts), 80)
    if any(map(_is_wholly_superseded, own)):
        return Status("superseded")
    claims = {states.DECISION.clear(text) for text in own if states.DECISION.leading(text)}
    state = claims.pop() if len(claims) == 1 and states.DECISION.leading(own[0]) else None
    if state is None or state == "superseded" or _is_in_doubt(state, own):
        return Status("open", f'its status "{said}" is unclear, so it is open')
    if state == "canceled":
        return Status(state, f'its status "{said}" is recorded as canceled')
    is_dented = any(SUPERSEDED_BY.search(text) for text in own)
    return Status(state, "a part of it is superseded, and the rest stands" if is_dented else None)


def _without_past_proposals(texts: list[str]) -> list[str]:
    """In a dated history, a later entry takes the place of `Proposed`."""
    dated = {text: time for text in texts if (time := time_in(text))}
    latest = max(dated.values(), default="")
    past = {text for text, time in dated.items() if time < latest}
    return [
        text
        for text in texts
        if text not in past or states.DECISION.leading(_PREFIX.sub("", text)) != "open"
    ]


def _is_wholly_superseded(text: str) -> bool:
    found = SUPERSEDED_BY.search(text)
    lead = text[: found.end()] if found else text
    if PARTLY.search(lead) or _HEDGE.search(lead) or re.search(r"[|?]|\bbe\b", lead):
        return False
    state = states.DECISION.leading(text)
    return state == "superseded" or bool(found and state)


def _is_in_doubt(state: str, texts: list[str]) -> bool:
    """The first line is weighed word by word; later ones may be prose about anything."""
    first = _NOT_BUILT.sub("", texts[0])
    others = states.DECISION.anywhere(SUPERSEDED_BY.split(first)[0]) - {state}
    if state != "approved":
        return state == "open" and "approved" in others
    if others or _HEDGE.search(first):
        return True
    ended = {"rejected", "canceled", "superseded"}
    whole = (text for text in texts if not PARTLY.search(text))
    return any(states.DECISION.anywhere(text) & ended for text in whole)
