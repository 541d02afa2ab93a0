"""Judge the later parts of a long history in other processes, while this one judges the first.

Each of them takes what precedes its part as legal. That holds if no part has a finding. Otherwise,
or if a process fails in any way, this one goes on through all of history.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from git_agent.git.commits import Commit
from git_agent.history.replay import Replay
from git_agent.history.state import State

_SHORTEST_PART, _MOST_PARTS = 250, 4


class Replayed(NamedTuple):
    state: State
    """That of the last commit."""
    was_always_legal: bool


@contextmanager
def replaying(replay: Replay, commits: Sequence[Commit]) -> Iterator[Callable[[], Replayed]]:
    """Start on the later parts, and yield a function that finishes the replay."""
    # A fork copies no other thread, so a lock that one of them holds would never be released.
    processors = (os.cpu_count() or 1) if threading.active_count() == 1 else 1
    count = max(min(len(commits) // _SHORTEST_PART, processors, _MOST_PARTS), 1)
    first, *later = (
        commits[len(commits) * n // count : len(commits) * (n + 1) // count] for n in range(count)
    )

    def finish() -> Replayed:
        is_legal = True
        for judged in replay.run(commits):
            is_legal = is_legal and not judged.state.unrepaired
            if judged.commit is first[-1] and later and is_legal and all(ask() for ask in answers):
                return Replayed(State.assumed_legal(replay.repo.snapshot(commits[-1].oid)), True)
        return Replayed(judged.state, is_legal)

    with ExitStack() as stack:
        answers = [stack.enter_context(_forked(partial(_is_legal, replay, one))) for one in later]
        yield finish


def _is_legal(replay: Replay, commits: Sequence[Commit]) -> bool:
    """Judge one part in a child process, and give up if its parent is killed."""
    parent = os.getppid()
    replay.repo.leave_parent_process()
    return all(not one.state.unrepaired and os.getppid() == parent for one in replay.run(commits))


@contextmanager
def _forked(test: Callable[[], bool]) -> Iterator[Callable[[], bool]]:
    """Run a test in a child process, and yield a function that waits for it to pass."""
    try:
        child = os.fork()
    except OSError:  # A container may limit the number of processes.
        yield lambda: False
        return
    if child == 0:
        try:
            os._exit(0 if test() else 1)
        finally:
            os._exit(1)
    statuses: list[int] = []

    def has_passed() -> bool:
        statuses.append(os.waitpid(child, 0)[1])
        return statuses == [0]

    try:
        yield has_passed
    finally:
        if not statuses:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
