"""The console of the command line."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import click

from git_agent.command import terminal
from git_agent.command.console import Console, JsonText
from git_agent.errors import AgentError
from git_agent.text import one_line

if TYPE_CHECKING:
    from git_agent.git.repository import Repository


class TerminalConsole(Console):
    """Prints answers on stdout, as text or JSON, and everything else on stderr."""

    can_sign = True

    def __init__(self, *, wants_json: bool = False) -> None:
        super().__init__()
        self.wants_json = wants_json

    def answer(
        self,
        data: object,
        lines: Iterable[str],
        *,
        paged: bool = False,
        for_tool: Callable[[], object] | None = None,
    ) -> None:
        if self.wants_json:
            self._print_json(data() if callable(data) else data)
        elif paged:
            terminal.page(self.repo, lines, terminal.wants_colour(self._repo, sys.stdout))
        else:
            terminal.write(lines, sys.stdout, terminal.wants_colour(self._repo, sys.stdout))

    def say(self, *lines: str) -> None:
        terminal.write(lines, sys.stderr, terminal.wants_colour(self._repo, sys.stderr))

    def notice(self, text: str, label: str = "note") -> None:
        self.say(f"{click.style(f'{label}:', fg='yellow')} {one_line(text)}")

    def fail(self, error: AgentError) -> None:
        """Print an error in place of the answer."""
        if self.wants_json:
            self._print_json({"error": error.as_json()})
        else:
            from git_agent.command.findings import error_lines

            self.say(*error_lines(error))

    @property
    def is_interactive(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def confirm(self, question: str, *, default: bool = False) -> bool:
        """Ask for a yes or a no. The end of input is a no, whatever the default."""
        # click.confirm would write to stdout, which may be a verdict or JSON.
        click.echo(f"{question} [{'Y/n' if default else 'y/N'}] ", nl=False, err=True)
        answer = sys.stdin.readline()
        return default if answer.isspace() else answer.strip().lower() in ("y", "yes")

    @property
    def child_output(self) -> int:
        return 2 if self.wants_json else 1

    def run(self, words: Sequence[str]) -> int:
        from git_agent.git.foreground import NOT_EXECUTABLE, NOT_FOUND, Foreground

        foreground = Foreground(self.repo)
        try:
            with foreground.signals_passed_on():
                return foreground.run(words, self.child_output)
        except OSError as error:
            self.notice(f"cannot run {words[0]}: {error.strerror}", "error")
            return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE

    def check_canceled(self) -> None:
        """Do nothing: Ctrl-C interrupts by itself."""

    def committed(self, commit: str) -> None:
        from git_agent.views.warm_cache import warm_cache

        # The commit stands. An error here would tell an agent to make it again.
        with suppress(Exception), self.repo.refs_held_still():
            if commit == self.repo.head():
                warm_cache(self.project(), commit)

    def _open_repository(self) -> "Repository":
        from git_agent.git.process import Git
        from git_agent.git.repository import Repository

        repo = Repository(Git.here())
        repo.while_landing = _load_for_the_cache
        if sys.stderr.isatty():
            repo.progress = terminal.show_progress
        return repo

    def _print_json(self, data: object) -> None:
        sys.stdout.write(f"{JsonText.of(data)}\n")
        sys.stdout.flush()


def _load_for_the_cache() -> None:
    """Import what `committed` will need, in time that would go to waiting for git."""
    for name in ("views.warm_cache", "history.log_indexer", "history.objection_facts"):
        import_module(f"git_agent.{name}")
