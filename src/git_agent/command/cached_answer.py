"""Repeat a read's last answer while nothing that it depends on has changed.

This spares `status`, `show` and `inbox` the import of pydantic, which is most of their time.
"""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from git_agent import clock
from git_agent.command.console import Console, JsonText, Output
from git_agent.git.fingerprint import repository_state
from git_agent.history.project import ProjectView

Read = Callable[[Output, ProjectView], None]
_Call = tuple[str, Any, Any]
"""A method of `Output`, and its two arguments."""


def answer_from_cache(console: Console, read: Read, *inputs: object) -> None:
    """Give the answer that `read` would give, and call it only if the cache has none.

    `read` may depend on the refs, the worktrees, git's configuration and `clock.now`. `inputs`
    must name the command, its arguments, and anything else that it depends on.
    """
    name = _digest(inputs, console.wants_json, console.is_tool, console.repo.git_dir)
    recorder = _Recorder(console)
    try:
        with console.repo.refs_held_still():
            state, project = _state(console), console.project()
            if (kept := project.cache.answer(name)) and _holds(kept, state):
                recorder.calls = kept["calls"]
                return
            with clock.watched() as now:
                read(recorder, project)
        if now.moment < now.changes_at and _state(console) == state:
            period = [now.moment.isoformat(), now.changes_at.isoformat()]
            kept = {"state": state, "period": period, "calls": recorder.calls}
            project.cache.keep_answer(name, kept)
    finally:
        _repeat(recorder.calls, console)


class _Recorder(Output):
    """Keeps what a read says, in the one form that a console will take it in."""

    def __init__(self, console: Console) -> None:
        self.wants_json, self.is_tool = console.wants_json, console.is_tool
        self.calls: list[_Call] = []

    def answer(
        self,
        data: object,
        lines: Iterable[str],
        *,
        paged: bool = False,
        for_tool: Callable[[], object] | None = None,
    ) -> None:
        if self.wants_json:
            data = for_tool if self.is_tool and for_tool else data
            data = data() if callable(data) else data
            self.calls.append(("data", data if self.is_tool else JsonText.of(data), None))
        else:
            text = list(lines)
            self.calls.append(("lines", ["\n".join(text)] if text else [], paged))

    def say(self, *lines: str) -> None:
        self.calls.append(("say", lines, None))

    def notice(self, text: str, label: str = "note") -> None:
        self.calls.append(("notice", text, label))


def _repeat(calls: Iterable[_Call], console: Console) -> None:
    for call in calls:
        match call:
            case ("data", data, _):
                console.answer(data if console.is_tool else JsonText(data), ())
            case ("lines", lines, paged):
                console.answer(None, lines, paged=paged)
            case ("say", lines, _):
                console.say(*lines)
            case (_, text, label):
                console.notice(text, label)


def _holds(kept: dict[str, Any], state: str) -> bool:
    start, end = map(datetime.fromisoformat, kept["period"])
    return kept["state"] == state and start <= clock.now() < end


def _state(console: Console) -> str:
    zone = os.environ.get("TZ"), os.path.realpath("/etc/localtime"), time.tzname, time.timezone
    return _digest(repository_state(console.repo), zone)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
