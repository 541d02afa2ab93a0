"""Colour, the pager and progress, decided as git itself would decide them."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, TextIO, TypeVar

import click

if TYPE_CHECKING:
    from git_agent.git.repository import Repository

T = TypeVar("T")


def wants_colour(repo: "Repository | None", stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_seen = stream.isatty() or (stream is sys.stdout and "GIT_PAGER_IN_USE" in os.environ)
    if repo and (repo.settings("color.agent") or repo.settings("color.ui")):
        from git_agent.git import config

        return config.wants_colour(repo, "color.agent", is_terminal=is_seen)
    return is_seen and os.environ.get("TERM") != "dumb"


def write(lines: Iterable[str], stream: IO[str], colour: bool) -> None:
    stream.writelines(f"{line if colour else click.unstyle(line)}\n" for line in lines)
    stream.flush()


def page(repo: "Repository", lines: Iterable[str], colour: bool) -> None:
    from git_agent.git import config

    is_paged = sys.stdout.isatty() and not config.is_turned_off(repo, "pager.agent")
    pager = config.pager(repo) if is_paged else "cat"
    if pager in ("cat", ""):
        write(lines, sys.stdout, colour)
        return
    # The defaults that git gives a pager: quit on a short page, and pass colour through.
    environment = {"LESS": "FRX", "LV": "-c", **os.environ}
    process = subprocess.Popen(
        ["sh", "-c", pager],
        stdin=subprocess.PIPE,
        env=environment,
        encoding="utf-8",
        errors="backslashreplace",
    )
    # Ctrl-C is the pager's. If it ended us, the shell and the pager would fight for the terminal.
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with suppress(BrokenPipeError), process:
            assert process.stdin
            write(lines, process.stdin, colour and not config.is_turned_off(repo, "color.pager"))
    finally:
        signal.signal(signal.SIGINT, earlier)


def show_progress(label: str, items: Iterable[T], total: int) -> Iterator[T]:
    """Yield the items, and show progress on stderr once they have taken a second."""
    due, has_drawn = time.monotonic() + 1, False
    try:
        for done, item in enumerate(items):
            if time.monotonic() > due:
                sys.stderr.write(f"\r{label}: {100 * done // max(total, 1)}% ({done}/{total})")
                sys.stderr.flush()
                due, has_drawn = time.monotonic() + 0.1, True
            yield item
    finally:
        if has_drawn:
            sys.stderr.write("\r\x1b[K")
