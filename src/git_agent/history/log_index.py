"""Read the log of the records from the cache, and index the commits that it lacks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from git_agent.git.repository import Repository
from git_agent.history.cache import Cache
from git_agent.history.commit_log import LEFT, CacheDamaged, CommitLog, Entry, amended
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

    def log_of(self, commit: str) -> CommitLog | None:
        """Return one commit's log, or None for a commit from before `init`."""
        try:
            return self._cache.log_of(commit) or self._catch_up(commit)
        except CacheDamaged:
            self._cache.abandon()
            return self._catch_up(commit)

    def commits(self, tips: Sequence[str]) -> Iterator[CommitLog]:
        """Yield each commit's log, newest first, with each step once and redacted text hidden.

        An entry stays `illegal` only if that had an effect.
        """
        logs, readers = self._recovering(tips), [*tips, *filter(None, [self._repo.head()])]
        if not (secrets := secrets_to_hide(self._repo, readers)):
            return logs
        from git_agent.history.redacted_text import hide

        without_secrets = partial(hide, secrets=secrets)
        return (_rewritten(log, without_secrets) for log in logs)

    def _recovering(self, tips: Sequence[str]) -> Iterator[CommitLog]:
        """Yield the logs, and go on without the cache if it turns out to be damaged."""
        given = 0
        try:
            for log in self._logs(tips):
                yield log
                given += 1
        except CacheDamaged:
            self._cache.abandon()
            yield from islice(self._logs(tips), given, None)

    def _logs(self, tips: Sequence[str]) -> Iterator[CommitLog]:
        newest = list(filter(None, map(self.log_of, tips)))
        doubtful = (self._auditor().state(log.oid) for log in newest if not log.is_clean)
        unrepaired = {finding.commit for state in doubtful for finding in state.unrepaired}
        repaired: dict[str, bool] = {}
        for log, _, entries in amended(self._cache.log_of, {one.oid: LEFT for one in newest}):
            repaired.update(log.repaired)
            told = [
                _unless_forgiven(entry, log.oid in unrepaired or _was_undone(entry, repaired))
                for entry in entries.values()
            ]
            yield log if told == log.entries else log._replace(entries=told)

    def _catch_up(self, tip: str) -> CommitLog | None:
        from git_agent.history.log_indexer import LogIndexer

        LogIndexer(self._auditor(), self._cache).catch_up(tip)
        return self._cache.log_of(tip)


def secrets_to_hide(repo: Repository, tips: Sequence[str]) -> list[str]:
    """Return the texts that these commits have redacted. If there are none, this loads no model."""
    if not any(Folder(repo.store, tip).folder(REDACTIONS).entries for tip in tips):
        return []
    from git_agent.history.redacted_text import redacted_secrets

    return redacted_secrets(repo, tips)


def _rewritten(log: CommitLog, edit: Callable[[str], str]) -> CommitLog:
    entries = [one._replace(title=edit(one.title), note=edit(one.note)) for one in log.entries]
    return log._replace(subject=edit(log.subject), entries=entries)


def _was_undone(entry: Entry, repaired: dict[str, bool]) -> bool:
    """Tell whether a repair undid an entry. A legal step on top of an illegal edit survives."""
    return entry.id in repaired and (repaired[entry.id] or entry.is_edit)


def _unless_forgiven(entry: Entry, had_an_effect: bool) -> Entry:
    """Clear the `illegal` mark of an entry that later history made legal.

    A backport looks illegal alone, as does a step whose evidence came a commit later.
    """
    return entry._replace(illegal=False) if entry.illegal and not had_an_effect else entry
