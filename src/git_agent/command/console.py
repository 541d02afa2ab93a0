"""One run of the program: its repository, and where its answer goes."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from git_agent.command import terminal
from git_agent.errors import AgentError
from git_agent.text import counted, inert_json, one_line

if TYPE_CHECKING:
    from git_agent.git.repository import Repository
    from git_agent.history.project import Project
    from git_agent.history.state import State
    from git_agent.rules.finding import Finding


class Console:
    """Answers go to stdout, as text or JSON. Notices and errors in text go to stderr."""

    def __init__(self, *, wants_json: bool = False) -> None:
        self.wants_json = wants_json
        self._repo: Repository | None = None

    @property
    def repo(self) -> "Repository":
        if self._repo is None:
            from git_agent.git.process import Git
            from git_agent.git.repository import Repository

            self._repo = Repository(Git.here())
            if sys.stderr.isatty():
                self._repo.progress = terminal.show_progress
        return self._repo

    def project(self) -> "Project":
        from git_agent.history.project import Project

        return Project(self.repo)

    def read(self, project: "Project", revision: str | None = None) -> "State":
        """The records at a commit, after a warning about whatever is illegal there."""
        state = project.state(project.tip(revision))
        self.warn_about(state.standing)
        return state

    def answer(self, data: object, lines: Iterable[str], *, paged: bool = False) -> None:
        """`data` may be a function, and `lines` a generator, so only one of them is worked out."""
        if self.wants_json:
            self._dump(data() if callable(data) else data)
        elif paged:
            terminal.page(self.repo, lines, terminal.wants_colour(self._repo, sys.stdout))
        else:
            terminal.write(lines, sys.stdout, terminal.wants_colour(self._repo, sys.stdout))

    def say(self, *lines: str) -> None:
        """Lines that are already safe to print."""
        terminal.write(lines, sys.stderr, terminal.wants_colour(self._repo, sys.stderr))

    def notice(self, text: str, label: str = "note") -> None:
        self.say(f"{click.style(f'{label}:', fg='yellow')} {one_line(text)}")

    def warn_about(self, findings: "Sequence[Finding]") -> None:
        if findings:
            from git_agent.command.findings import finding_lines

            self.say(*finding_lines(findings[:3]))
            summary = f"{counted(len(findings), 'illegal change')} here, with no effect"
            self.notice(f"{summary}; see git agent verify and git agent repair", "warning")

    def fail(self, error: AgentError) -> None:
        from git_agent.command.findings import error_lines

        if self.wants_json:
            self._dump({"error": error.as_json()})
        else:
            self.say(*error_lines(error))

    def close(self) -> None:
        if self._repo:
            self._repo.store.close()

    def _dump(self, data: object) -> None:
        sys.stdout.write(inert_json(json.dumps(data, indent=2, ensure_ascii=False)) + "\n")
        sys.stdout.flush()
