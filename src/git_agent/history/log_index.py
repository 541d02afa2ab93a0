"""Read the log of the records from the cache, and index the commits that it lacks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from git_agent.git.repository import Repository
from git_agent.history.cache import Cache
from git_agent.history.log_pages import LEFT, Damaged, Entry, Page, amended
from git_agent.names import REDACTIONS
from git_agent.records.tree import Folder

if TYPE_CHECKING:
    from git_agent.history.auditor import Auditor


class LogIndex:
    """The log of every commit. The checker is imported only when there is a commit to judge."""

    def __init__(self, repo: Repository, cache: Cache, auditor: Callable[[], "Auditor"]) -> None:
        self._repo = repo
        self._cache = cache
        self._auditor = auditor

    def page(self, commit: str) -> Page | None:
        """Return one commit's log, or None for a commit from before `init`."""
        try:
            return self._cache.page(commit) or self._catch_up(commit)
        except Damaged:
            self._cache.abandon()
            return self._catch_up(commit)

    def pages(self, tips: Sequence[str]) -> Iterator[Page]:
        """Yield each commit's log, newest first, with each step once and redacted text hidden.

        An entry stays `illegal` only if that had an effect.
        """
        pages, readers = self._recovering(tips), [*tips, *filter(None, [self._repo.head()])]
        if not any(Folder(self._repo.store, tip).folder(REDACTIONS).entries for tip in readers):
            return pages
        from git_agent.history.redacted_text import hide, redacted_secrets

        without_secrets = partial(hide, secrets=redacted_secrets(self._repo, readers))
        return (_rewritten(page, without_secrets) for page in pages)

    def _recovering(self, tips: Sequence[str]) -> Iterator[Page]:
        """Yield the pages, and go on without the cache if it turns out to be damaged."""
        given = 0
        try:
            for page in self._pages(tips):
                yield page
                given += 1
        except Damaged:
            self._cache.abandon()
            yield from islice(self._pages(tips), given, None)

    def _pages(self, tips: Sequence[str]) -> Iterator[Page]:
        newest = list(filter(None, map(self.page, tips)))
        doubtful = (self._auditor().state(page.oid) for page in newest if not page.is_clean)
        standing = {finding.commit for state in doubtful for finding in state.standing}
        repaired: dict[str, bool] = {}
        for page, _, entries in amended(self._cache.page, {one.oid: LEFT for one in newest}):
            repaired.update(page.repaired)
            told = [
                _unless_forgiven(entry, page.oid in standing or _was_undone(entry, repaired))
                for entry in entries.values()
            ]
            yield page if told == page.entries else page._replace(entries=told)

    def _catch_up(self, tip: str) -> Page | None:
        from git_agent.history.log_indexer import LogIndexer

        LogIndexer(self._auditor(), self._cache).catch_up(tip)
        return self._cache.page(tip)


def _rewritten(page: Page, edit: Callable[[str], str]) -> Page:
    entries = [one._replace(title=edit(one.title), note=edit(one.note)) for one in page.entries]
    return page._replace(subject=edit(page.subject), entries=entries)


def _was_undone(entry: Entry, repaired: dict[str, bool]) -> bool:
    """Tell whether a repair undid an entry. A legal step on top of an illegal edit survives."""
    return entry.id in repaired and (repaired[entry.id] or entry.is_edit)


def _unless_forgiven(entry: Entry, had_an_effect: bool) -> Entry:
    """Clear the `illegal` mark of an entry that later history made legal.

    A backport looks illegal alone, as does a step whose evidence came a commit later.
    """
    return entry._replace(illegal=False) if entry.illegal and not had_an_effect else entry
