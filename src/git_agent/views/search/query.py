"""Find the records that hold all of some words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from git_agent.errors import BadUsage
from git_agent.history.project import ProjectView
from git_agent.views.search import corpus
from git_agent.views.search.document import Document
from git_agent.views.search.matching import excerpt, fold

LENGTH = 1_000
_MATCHES_SHOWN = 3


class Match(NamedTuple):
    field: str
    """What the text is, such as `question` or `unsigned comment by Ana`."""
    text: str
    """One line around the match. It is a user's text, so escape it."""
    spans: list[tuple[int, int]]
    """Where in that line the words are, in characters."""


class Hit(NamedTuple):
    kind: str
    id: str
    state: str | None
    """None for a record that only another branch holds."""
    headline: str
    place: str | None
    """The board or the branch that holds it, if this commit does not."""
    matches: list[Match]

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"matches": [one._asdict() for one in self.matches]}


def search(project: ProjectView, text: str, limit: int | None = None) -> tuple[list[Hit], int]:
    """Return the best `limit` hits, and how many there are in all.

    A word may be part of a longer one, so a script without spaces needs no splitting. Records that
    hold the words as one phrase come first.
    """
    if len(text) > LENGTH:
        raise BadUsage(f"a search has at most {LENGTH:,} characters", "give a few words")
    words = fold(text).split()
    if not words:
        raise BadUsage("there is no word to search for", "git agent search WORD")
    ranked = []
    for record in _records(project):
        folded = [" ".join(fold(said).split()) for _, said in record.passages]
        if all(any(word in one for one in folded) for word in words):
            ranked.append((not any(" ".join(words) in one for one in folded), record, folded))
    ranked.sort(key=lambda one: one[0])
    return [_hit(record, folded, words) for _, record, folded in ranked[:limit]], len(ranked)


def _records(project: ProjectView) -> Iterator[Document]:
    """Yield one document for each id, with each distinct text of all its versions."""
    tip, versions = project.tip(), dict[str, list[Document]]()
    for document in corpus.documents(project, tip):
        versions.setdefault(document.id, []).append(document)
    secrets = corpus.redacted(project, tip)
    for own in versions.values():
        fields: dict[str, str] = {}
        for field, said in (passage for one in own for passage in one.passages):
            said = _hidden(said, secrets)
            if fields.get(said) in (None, "reason"):  # A vote says whose reason it is.
                fields[said] = field
        headline = _hidden(next((one.headline for one in own if one.headline), ""), secrets)
        passages = [(field, said) for said, field in fields.items()]
        yield own[0]._replace(passages=passages, headline=headline)


def _hidden(text: str, secrets: Sequence[str]) -> str:
    if not secrets:
        return text
    from git_agent.history.redacted_text import hide

    return hide(" ".join(text.split()), secrets)


def _hit(record: Document, folded: list[str], words: list[str]) -> Hit:
    scores = (sum(word in one for word in words) for one in folded)
    best = sorted(zip(scores, record.passages, strict=True), key=lambda one: -one[0])
    found = [passage for score, passage in best[:_MATCHES_SHOWN] if score]
    matches = [Match(field, *excerpt(said, words)) for field, said in found]
    return Hit(record.kind, record.id, record.state, record.headline, record.place, matches)
