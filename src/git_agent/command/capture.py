"""A console that keeps the answer, for a server that runs commands on an agent's behalf."""

import math
import os
import shlex
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import IO

import click

from git_agent.command.console import Console
from git_agent.git.checkout import Checkout
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.git.work_tree import run_command
from git_agent.write.session import Session

_OUTPUT_BYTES = 4_000


class _AgentSession(Session):
    """A session that counts as an agent's under any name, so it has no key and gives no verdict."""

    @property
    def agent(self) -> str:
        return self.actor


class _CancelableCheckout(Checkout):
    """A checkout that takes no commit once the caller has given up."""

    def __init__(self, repo: Repository, check_canceled: Callable[[], None]) -> None:
        super().__init__(repo)
        self._check_canceled = check_canceled

    def advance(self, old: str | None, new: str, reason: str) -> None:
        self._check_canceled()
        super().advance(old, new, reason)


class CapturingConsole(Console):
    """One call by `actor`, in the folder of `git`. It prints nothing and asks nothing."""

    wants_json = True
    is_tool = True
    can_sign = False

    def __init__(
        self, git: Git, actor: str, check_canceled: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__()
        self.data: object = None
        self.notices: list[str] = []
        self.activity: str | None = None
        """What the command said last, for a report of progress."""
        self._git = git
        self._actor = actor
        self._check_canceled = check_canceled
        self._output: IO[bytes] | None = None

    def session(self, actor: str | None) -> Session:
        checkout = _CancelableCheckout(self.repo, self._check_canceled)
        return _AgentSession(self.repo, self._actor, checkout, view=self.project())

    def reader(self, actor: str | None = None) -> str | None:
        return super().reader(self._actor)

    def answer(
        self,
        data: object,
        lines: Iterable[str],
        *,
        paged: bool = False,
        for_tool: Callable[[], object] | None = None,
    ) -> None:
        data = for_tool or data
        self.data = data() if callable(data) else data

    def say(self, *lines: str) -> None:
        self.activity = click.unstyle(" ".join(lines))

    def notice(self, text: str, label: str = "note") -> None:
        self.notices.append(text)

    @property
    def is_interactive(self) -> bool:
        return False

    def confirm(self, question: str, *, default: bool = False) -> bool:
        return False

    @property
    def child_output(self) -> int:
        self._output = self._output or tempfile.TemporaryFile()  # noqa: SIM115 (see close)
        return self._output.fileno()

    def run(self, words: Sequence[str]) -> int:
        self._check_canceled()
        line = f"cd {shlex.quote(str(self.repo.folder))} && exec {shlex.join(words)}"
        code = run_command(self.repo, line, math.inf, self.child_output, self._check_canceled)
        assert code is not None
        return code

    def output_tail(self) -> str:
        """Return the end of what child processes have printed."""
        if self._output is None:
            return ""
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return self._output.read(_OUTPUT_BYTES).decode(errors="replace")

    def check_canceled(self) -> None:
        self._check_canceled()

    def close(self) -> None:
        super().close()
        if self._output:
            self._output.close()

    def _open_repository(self) -> Repository:
        return Repository(self._git)
