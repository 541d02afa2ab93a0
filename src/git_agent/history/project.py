"""A repository, seen as the records that it keeps. Every action and query starts here."""

from functools import cached_property

from git_agent.errors import CannotRun
from git_agent.history.auditor import Auditor
from git_agent.history.chronicle import Chronicle
from git_agent.history.replay import State
from git_agent.records import layout
from git_agent.records.codec import NewerFormat
from git_agent.repo.repository import Repository
from git_agent.rules.authority import Authority


class Project:
    """It remembers the default branch as first seen, so one that waits makes a new one."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor.of(self.repo)

    @cached_property
    def chronicle(self) -> Chronicle:
        return Chronicle(self.auditor)

    def tip(self, revision: str | None = None) -> str:
        """The commit to read: HEAD or, in a bare repository, the default branch."""
        if revision:
            return self.repo.commit(revision)
        tip = self.repo.head() or (None if self.repo.work_tree else self.auditor.trunk)
        if tip is None:
            raise not_initialized()
        return tip

    def state(self, tip: str | None) -> State:
        state = self.chronicle.state(tip) if tip else None
        if state is None or not state.legal.is_initialized:
            raise not_initialized()
        for snapshot in (state.actual, state.legal):
            if isinstance(problem := snapshot.problem(layout.POLICY), NewerFormat):
                raise CannotRun(f"{layout.POLICY}: {problem.cause}", "upgrade git-agent")
        return state

    def authority(self, tip: str) -> Authority:
        """As `Auditor.authority_over`, from the cache. Gates use `Auditor.proven`."""
        trunk = self.auditor.trunk
        published = self.chronicle.state(trunk).legal if trunk else None
        return self.auditor.governing(published, self.state(tip).legal)


def not_initialized() -> CannotRun:
    cause = f"this commit has no {layout.POLICY}, so git agent is not set up here"
    return CannotRun(cause, "git agent init", "on a branch from before that, merge the default one")
