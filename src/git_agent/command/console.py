"""The console: all that a command knows of the program that runs it.

A command takes its repository from the console and gives it the answer. It reads no global, so the
command line and a server can run the same callback.
"""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from git_agent.errors import CannotRun
from git_agent.text import counted, inert_json

if TYPE_CHECKING:
    from git_agent.git.repository import Repository
    from git_agent.history.project import ProjectView
    from git_agent.history.state import State
    from git_agent.rules.finding import Finding
    from git_agent.write.session import Session


class JsonText(str):
    """Data that is spelled out as JSON already, ready to print."""

    @classmethod
    def of(cls, data: object) -> "JsonText":
        if isinstance(data, JsonText):
            return data
        return cls(inert_json(json.dumps(data, indent=2, ensure_ascii=False)))


class Output(ABC):
    """Where a command's answer goes."""

    wants_json: bool
    is_tool = False
    """Whether the command runs as an MCP tool, which has defaults of its own."""

    @abstractmethod
    def answer(
        self,
        data: object,
        lines: Iterable[str],
        *,
        paged: bool = False,
        for_tool: Callable[[], object] | None = None,
    ) -> None:
        """Give the command's answer, as JSON `data` and as `lines` of text.

        `data` may be a function and `lines` a generator, so that only one is computed. A tool
        answers with `data` too, unless `for_tool` gives it another shape.
        """

    @abstractmethod
    def say(self, *lines: str) -> None:
        """Show lines that are no part of the answer. They must be safe to print already."""

    @abstractmethod
    def notice(self, text: str, label: str = "note") -> None:
        """Add a one-line remark to the answer."""

    def warn_about(self, findings: "Sequence[Finding]") -> None:
        """Show the first few illegal changes, and say how many there are."""
        if findings:
            from git_agent.command.findings import finding_lines

            self.say(*finding_lines(findings[:3]))
            summary = f"{counted(len(findings), 'illegal change')} here, with no effect"
            self.notice(f"{summary}; see git agent verify and git agent repair", "warning")


class Console(Output):
    """The surroundings of one run of one command."""

    can_sign: bool
    """Whether a signer can be shown what they sign here."""

    def __init__(self) -> None:
        self._repo: Repository | None = None
        self._view: ProjectView | None = None

    @property
    def repo(self) -> "Repository":
        """The repository, opened on first use because some commands run outside one."""
        if self._repo is None:
            self._repo = self._open_repository()
        return self._repo

    def project(self) -> "ProjectView":
        """Return the command's view of the project, renewed if the default branch has moved."""
        from git_agent.history.project import ProjectView

        self._view = self._view.refreshed() if self._view else ProjectView(self.repo)
        return self._view

    def read(self, project: "ProjectView", revision: str | None = None) -> "State":
        """Return the records at a commit, after a warning about whatever is illegal there."""
        state = project.state(project.tip(revision))
        self.warn_about(state.unrepaired)
        return state

    def session(self, actor: str | None) -> "Session":
        """Return a session that writes as `actor`, or as the default actor."""
        from git_agent.write.session import Session

        return Session(self.repo, actor, view=self.project())

    def reader(self, actor: str | None = None) -> str | None:
        """Return who is asking, or None if nothing says: a read needs no name."""
        from git_agent.git.actor import actor_in

        try:
            return actor_in(self.repo, actor)
        except CannotRun:
            return None

    def sleep(self, seconds: float) -> None:
        """Sleep, unless the caller has given up."""
        self.check_canceled()
        time.sleep(seconds)

    def committed(self, commit: str) -> None:
        """Learn that the command has made a commit, and has given its answer."""

    def close(self) -> None:
        if self._repo:
            self._repo.store.close()

    @property
    @abstractmethod
    def is_interactive(self) -> bool:
        """Whether someone is there to answer `confirm`."""

    @abstractmethod
    def confirm(self, question: str, *, default: bool = False) -> bool:
        """Ask for a yes or a no."""

    @property
    @abstractmethod
    def child_output(self) -> int:
        """The file descriptor that a child process prints to."""

    @abstractmethod
    def run(self, words: Sequence[str]) -> int:
        """Run a program in the folder where the command was given, and return its exit code."""

    @abstractmethod
    def check_canceled(self) -> None:
        """Raise if the caller has given up. Long work calls this now and then."""

    @abstractmethod
    def _open_repository(self) -> "Repository": ...
