"""Run a command with our own streams, directory and signals."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from git_agent.git.repository import Repository
from git_agent.git.work_tree import shell_exit_code

NOT_FOUND, NOT_EXECUTABLE = 127, 126
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Foreground:
    def __init__(self, repo: Repository) -> None:
        # With the GIT_DIR of an alias or a hook, a test's `git init` would hit this repository.
        self._environment = repo.git.elsewhere(repo.folder).environment
        self._process: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []

    @contextmanager
    def signals_passed_on(self) -> Iterator[None]:
        """Pass signals on to the command, and survive them to record how it ended."""
        handled = [one for one in _PASSED_ON if signal.getsignal(one) is not signal.SIG_IGN]
        usual = {one: signal.signal(one, lambda number, _: self._relay(number)) for one in handled}
        try:
            yield
        finally:
            for one, handler in usual.items():
                signal.signal(one, handler)

    def run(self, words: Sequence[str], output: int) -> int:
        """Run a command, and return its shell exit code. `output` is a file descriptor."""
        self._process = subprocess.Popen(
            words, stdout=output, env=self._environment, close_fds=False
        )
        for number in self._early:
            self._process.send_signal(number)
        return shell_exit_code(self._process.wait())

    def _relay(self, number: int) -> None:
        if self._process is None:
            self._early.append(number)
        elif number not in _FROM_KEYBOARD or not _has_the_keyboard():
            self._process.send_signal(number)


def _has_the_keyboard() -> bool:
    """Tell whether Ctrl-C reaches the command from the terminal.

    If so we must not pass it on, since a second Ctrl-C often means `abort`.
    """
    for stream in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
