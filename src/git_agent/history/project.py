"""A repository, seen as the records that it keeps. Every action and query starts here.

The models and the checker are imported where they are first needed. They take 120 ms, and `list`
and `log` need neither for commits that the cache has seen.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from git_agent.errors import CannotRun
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.history.cache import Cache
from git_agent.history.log_index import LogIndex
from git_agent.names import POLICY
from git_agent.records.tree import Folder

if TYPE_CHECKING:
    from git_agent.history.auditor import Auditor
    from git_agent.history.state import State
    from git_agent.rules.finding import Finding
    from git_agent.rules.governing_policy import GoverningPolicy


class Project:
    """It remembers the default branch as first seen, so one that waits makes a new one."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._assumed: dict[str, State] = {}

    @cached_property
    def trunk(self) -> str | None:
        branch = default_branch(self.repo)
        return branch.tip if branch else None

    @cached_property
    def auditor(self) -> "Auditor":
        from git_agent.history.auditor import Auditor

        return Auditor(self.repo, self.trunk)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.repo)

    @cached_property
    def log_index(self) -> LogIndex:
        return LogIndex(self.cache, lambda: self.auditor)

    def tip(self, revision: str | None = None) -> str:
        """The commit to read: HEAD or, in a bare repository, the default branch."""
        if revision:
            return self.repo.commit(revision)
        tip = self.repo.head() or (None if self.repo.work_tree else self.trunk)
        if tip is None:
            raise not_initialized()
        return tip

    def state(self, tip: str | None) -> "State":
        from git_agent.records.codec import NewerFormat

        state = self._state(tip) if tip else None
        for snapshot in (state.actual, state.legal) if state and not self._is_clean(tip) else ():
            if isinstance(problem := snapshot.problem(POLICY), NewerFormat):
                raise CannotRun(f"{POLICY}: {problem.cause}", "upgrade git-agent")
        if state is None or not state.legal.is_initialized:
            raise not_initialized()
        return state

    def standing(self, tip: str) -> "Sequence[Finding]":
        return () if self._is_clean(tip) else self.state(tip).standing

    def legal_files(self, tip: str) -> Folder:
        return (
            Folder(self.repo.store, tip) if self._is_clean(tip) else self.state(tip).legal.records
        )

    def authority(self, tip: str) -> "GoverningPolicy":
        """As `Auditor.authority_over`, from the cache. Gates use `Auditor.proven`."""
        from git_agent.rules.governing_policy import Administrator, GoverningPolicy

        published = self._state(self.trunk).legal if self.trunk else None
        return GoverningPolicy.governing(
            published, self.state(tip).legal, Administrator(), lambda: self.auditor.past()
        )

    def _is_clean(self, tip: str | None) -> bool:
        page = self.log_index.page(tip) if tip else None
        return page is not None and page.is_clean

    def _state(self, tip: str) -> "State":
        """As `Auditor.state`, and quick where nothing illegal stands."""
        from git_agent.history.state import State

        page = self.log_index.page(tip)
        if page and not page.is_clean:
            return self.auditor.state(tip)
        return self._assumed.setdefault(tip, State.assumed_legal(self.repo.snapshot(tip)))


def not_initialized() -> CannotRun:
    cause = f"this commit has no {POLICY}, so git agent is not set up here"
    merge = "if the default branch is set up, merge it"
    return CannotRun(cause, merge, "otherwise: git agent init")
