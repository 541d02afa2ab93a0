"""Running each tool call in a thread, so that it can be canceled or outlast its request."""

import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from git_agent.command.capture import CapturingConsole
from git_agent.errors import CannotRun
from git_agent.git.process import Git
from git_agent.mcp.tools import CommandTool

_KEPT_SECONDS = 120


class Canceled(BaseException):
    """Unwinds a command, as Ctrl-C does in a terminal."""


class Call:
    """One run of a tool, which starts at once."""

    def __init__(
        self, tool: CommandTool, arguments: Mapping[str, Any], git: Git, actor: str
    ) -> None:
        self.console = CapturingConsole(git, actor, self._check_canceled)
        self.answer: Future[dict[str, Any]] = Future()
        self._ended: float | None = None
        self._is_canceled = False
        self._thread = threading.Thread(target=self._run, args=(tool, arguments))
        self._thread.start()

    @property
    def is_outdated(self) -> bool:
        """Whether it was canceled, or ended so long ago that its answer may no longer be true."""
        age = time.monotonic() - self._ended if self._ended else 0
        return self._is_canceled or age > _KEPT_SECONDS

    def cancel(self) -> None:
        self._is_canceled = True

    def join(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _check_canceled(self) -> None:
        if self._is_canceled:
            raise Canceled

    def _run(self, tool: CommandTool, arguments: Mapping[str, Any]) -> None:
        try:
            with closing(self.console):
                self.answer.set_result(tool.call(self.console, arguments))
        except Canceled:
            self.answer.set_result({"error": CannotRun("the call was canceled").as_json()})
        except Exception as error:
            self.answer.set_exception(error)
        self._ended = time.monotonic()


class Calls:
    """The calls under way, and those that the client has been told to come back for."""

    def __init__(self) -> None:
        self._started: list[Call] = []
        self._set_aside: dict[Hashable, Call] = {}

    def resume_or_start(self, key: Hashable, start: Callable[[], Call]) -> Call:
        call = self._set_aside.pop(key, None)
        if call is None or call.is_outdated:
            call = start()
            self._started = [*(one for one in self._started if not one.answer.done()), call]
        return call

    def set_aside(self, key: Hashable, call: Call) -> None:
        """Let a call go on, for the next request with the same key to resume."""
        self._set_aside[key] = call

    def cancel_all(self, seconds: float) -> None:
        """Cancel every call, and give each some time to stop the command that it runs."""
        for call in self._started:
            call.cancel()
        for call in self._started:
            call.join(seconds)
