"""The project as one command sees it. Every read and write starts here.

The models and the checker are imported where they are first needed. They take 120 ms, and `list`
and `log` need neither for commits that the cache has seen.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from git_agent.errors import CannotRun
from git_agent.git.commits import read_commits
from git_agent.git.default_branch import DefaultBranch, default_branch
from git_agent.git.repository import Repository
from git_agent.history.cache import Cache
from git_agent.history.log_index import LogIndex
from git_agent.history.view import Records, View, not_initialized
from git_agent.names import ALLOW_POLICY_KEY, POLICY
from git_agent.records.tree import Folder

if TYPE_CHECKING:
    from git_agent.history.auditor import Auditor
    from git_agent.history.state import State
    from git_agent.rules.finding import Finding
    from git_agent.rules.governing_policy import Administrator, GoverningPolicy, Past


class ProjectView(View):
    """A view that uses the cache. It keeps the default branch as first seen, until `refreshed`."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._assumed: dict[str, State] = {}

    @cached_property
    def default_branch(self) -> DefaultBranch | None:
        return default_branch(self.repo)

    @property
    def trunk(self) -> str | None:
        return self.default_branch.tip if self.default_branch else None

    def refreshed(self) -> "ProjectView":
        """Return this view or, if the default branch or the board has moved, a new one."""
        if not vars(self).keys() & {"default_branch", "board"}:
            return self
        fresh = ProjectView(self.repo)
        if "cache" in vars(self):
            fresh.cache = self.cache
        is_same = (fresh.default_branch, fresh.board.tips) == (self.default_branch, self.board.tips)
        return self if is_same else fresh

    @cached_property
    def auditor(self) -> "Auditor":
        """The view of the same default branch that never reads the cache."""
        from git_agent.history.auditor import Auditor

        auditor = Auditor(self.repo, self.trunk)
        auditor.board = self.board
        return auditor

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.repo)

    @cached_property
    def log_index(self) -> LogIndex:
        return LogIndex(self.repo, self.cache, lambda: self.auditor)

    def tip(self, revision: str | None = None) -> str:
        """Return the commit to read: HEAD or, in a bare repository, the default branch."""
        if revision:
            return self.repo.commit(revision)
        tip = self.repo.head() or (None if self.repo.work_tree else self.trunk)
        if tip is None:
            raise not_initialized()
        return tip

    def shared_tip(self) -> str:
        """Return the default branch's tip or, until that is set up, the commit to read."""
        trunk = self.trunk
        return trunk if trunk and self.repo.snapshot(trunk).is_initialized else self.tip()

    def state(self, tip: str | None) -> "State":
        """Return a commit's state. Refuse one with no project, or one in a newer format."""
        from git_agent.records.codec import NewerFormat

        state = self.replayed(tip) if tip else None
        for snapshot in (state.actual, state.legal) if state and not self._is_clean(tip) else ():
            if isinstance(problem := snapshot.problem(POLICY), NewerFormat):
                raise CannotRun(f"{POLICY}: {problem.cause}", "upgrade git-agent")
        if state is None or not state.legal.is_initialized:
            raise not_initialized()
        return state

    def at(self, commit: str) -> Records:
        snapshot, authority = super().at(commit)
        return Records(snapshot if self.counts_votes_at(commit) else snapshot.stored, authority)

    def counts_votes_at(self, commit: str) -> bool:
        """Return whether the board settles a commit's records. A past commit reads as it was."""
        if not self.board.exists:
            return False
        head = self.repo.head()
        return commit in (head, self.trunk) or not (head and self.repo.is_ancestor(commit, head))

    def authority(self, tip: str) -> "GoverningPolicy":
        self.state(tip)  # Refuses a project that it cannot read.
        return super().authority(tip)

    def unrepaired(self, tip: str) -> "Sequence[Finding]":
        """Return the illegal changes that no commit has repaired yet."""
        return () if self._is_clean(tip) else self.state(tip).unrepaired

    def legal_files(self, tip: str) -> Folder:
        """Return the legal records as files, which needs no model while all of them are legal."""
        return (
            Folder(self.repo.store, tip) if self._is_clean(tip) else self.state(tip).legal.records
        )

    def replayed(self, commit: str) -> "State":
        from git_agent.history.state import State

        self.repo.blob_cache.sift = self.cache.sift
        log = self.log_index.log_of(commit)
        if log and not log.is_clean:
            return self.auditor.state(commit)
        return self._assumed.setdefault(commit, State.assumed_legal(self.repo.snapshot(commit)))

    def past(self) -> "Past":
        return self._past

    def policy_since(self, commit: str) -> str:
        """Return a name for a commit's policy and its history, which few commits change."""
        log = self.log_index.log_of(commit)
        return log.policy_since if log and log.is_clean else commit

    @cached_property
    def _past(self) -> "Past":
        from git_agent.history import policy_history

        if self.trunk is None:
            return policy_history.past_of(self.repo, [])
        since = self.policy_since(self.trunk)

        def work_out(_: list[str]) -> list[list[str]]:
            return [[one.oid for one in self.auditor.policy_commits(since)]]

        (oids,) = self.cache.recall([f"policy commits {since}"], work_out)
        return policy_history.past_of(self.repo, read_commits(self.repo.git, oids))

    def _administrator(self) -> "Administrator":
        from git_agent.rules.governing_policy import Administrator

        return Administrator(frozenset(self.repo.settings(ALLOW_POLICY_KEY)))

    def _is_clean(self, tip: str | None) -> bool:
        log = self.log_index.log_of(tip) if tip else None
        return log is not None and log.is_clean
