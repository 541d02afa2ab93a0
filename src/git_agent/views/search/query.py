"""Find the records that hold all of some words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from git_agent.errors import BadUsage
from git_agent.history.log_index import secrets_to_hide
from git_agent.history.project import ProjectView
from git_agent.views.search import corpus
from git_agent.views.search.document import Document
from git_agent.views.search.text_match import excerpt, fold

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


class Found(NamedTuple):
    """A record that holds the words. Only those that are shown pay for their excerpts."""

    record: Document
    folded: list[str]
    words: list[str]

    def hit(self) -> Hit:
        return _hit(*self)


class SearchIndex:
    """Every record's words, read once for any number of searches."""

    def __init__(self, project: ProjectView) -> None:
        self._project = project

    @cached_property
    def _entries(self) -> list[tuple[Document, list[str]]]:
        return [
            (record, [" ".join(fold(said).split()) for _, said in record.passages])
            for record in _records(self._project)
        ]

    def find(self, text: str) -> list[Found]:
        """Return the records that hold every word, with those that hold them as a phrase first.

        A word may be part of a longer one, so a script without spaces needs no splitting.
        """
        if len(text) > LENGTH:
            raise BadUsage(f"a search has at most {LENGTH:,} characters", "give a few words")
        words = fold(text).split()
        if not words:
            raise BadUsage("there is no word to search for", "git agent search WORD")
        found = [
            Found(record, folded, words)
            for record, folded in self._entries
            if all(any(word in one for one in folded) for word in words)
        ]
        phrase = " ".join(words)
        return sorted(found, key=lambda one: not any(phrase in said for said in one.folded))


def search(project: ProjectView, text: str, limit: int | None = None) -> tuple[list[Hit], int]:
    """Return the best `limit` hits, and how many there are in all."""
    found = SearchIndex(project).find(text)
    return [one.hit() for one in found[:limit]], len(found)


def _records(project: ProjectView) -> Iterator[Document]:
    """Yield one document for each id, with each distinct text of all its versions."""
    tip, versions = project.tip(), dict[str, list[Document]]()
    for document in corpus.documents(project, tip):
        versions.setdefault(document.id, []).append(document)
    # Older branches and the board still hold what was redacted.
    secrets = secrets_to_hide(project.repo, list(dict.fromkeys([tip, project.trunk or tip])))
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
