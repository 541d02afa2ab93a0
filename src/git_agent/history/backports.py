"""Excuse a version of a record that was judged on the default branch and copied to another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_agent.git.repository import Repository
from git_agent.history.replay import JudgedCommit
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.finding import Finding
from git_agent.rules.merges import is_behind
from git_agent.rules.rule import Scope


class _Version(NamedTuple):
    name: str
    """A path, or a milestone's id: a cherry-pick carries one milestone of a file alone."""
    content: File | str
    returns_from: str | None = None
    """Each restart of a milestone looks the same, so only one from the same state matches."""


class PublishedVersions:
    """Every version that the default branch legally held, with the last commit that brought it."""

    def __init__(self, repo: Repository, history: Iterable[JudgedCommit]) -> None:
        self._repo = repo
        self._sources: dict[_Version, str] = {}
        for judged in history:
            parent, state = judged.parents[0], judged.state
            paths = {*judged.changed, *parent.held} - state.held.keys()
            for path in paths if state.legal.is_initialized else ():
                brought = _brought(path, parent.legal, state.legal)
                self._sources.update(dict.fromkeys(brought, judged.commit.oid))

    def excuses(self, finding: Finding, parents: Sequence[str], after: Snapshot) -> bool:
        """Tell whether a finding is about a version copied from the default branch.

        A version that is in the history of every parent is no copy: the record went back to it.
        """
        repo, path = self._repo, finding.path
        names = (path, finding.record) if finding.rule.scope is Scope.STEP else (path,)
        for parent in parents:
            versions = (v for v in _brought(path, repo.snapshot(parent), after) if v.name in names)
            sources = filter(None, map(self._sources.get, versions))
            if any(not repo.is_ancestor(source, parent) for source in sources):
                return True
        return False


def _brought(path: str, before: Snapshot, after: Snapshot) -> Iterator[_Version]:
    if file := after.file(path):
        yield _Version(path, file)
    old, new = before.load(Mission, path), after.load(Mission, path)
    for milestone in new.milestones if new else ():
        was = old.by_id.get(milestone.id) if old else None
        if new and milestone != was:
            returns_from = was.state if was and not is_behind(was, milestone) else None
            yield _Version(qualified(new.id, milestone.id), milestone.canonical(), returns_from)
