"""Blocking until a verdict arrives."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from git_agent.errors import CannotRun
from git_agent.queries.watch import Ending, Watch
from git_agent.repo import transfer
from git_agent.repo.branches import branch_named
from git_agent.repo.default_branch import remote_of
from git_agent.repo.repository import Repository

_LOOK_SECONDS = (0.2, 2)
_FETCH_SECONDS = (1, 30)
_LEAST_TIME_FOR_A_FETCH = 10


@dataclass(frozen=True)
class Patience:
    seconds: float | None = None
    fetch: bool = False
    on_trouble: Callable[[str], None] = lambda cause: None
    pause: Callable[[float], None] = time.sleep


def wait(repo: Repository, typed: str, patience: Patience) -> Ending:
    """Looks and fetches grow rarer as the wait grows longer. A fetch that fails is tried again."""
    began = fetch_due = time.monotonic()
    remotes, troubles, watch = _remotes(repo) if patience.fetch else [], set(), None

    def time_left() -> float | None:
        return None if patience.seconds is None else began + patience.seconds - time.monotonic()

    while True:
        waited, left = time.monotonic() - began, time_left()
        if remotes and (time.monotonic() >= fetch_due or (left is not None and left <= 0)):
            limit = None if left is None else max(left, _LEAST_TIME_FOR_A_FETCH)
            for remote in remotes:
                try:
                    transfer.fetch(repo, remote, limit)
                except transfer.Unreachable as error:
                    if remote not in troubles:
                        patience.on_trouble(f"{error.cause}; still trying")
                    troubles.add(remote)
            fetch_due = time.monotonic() + _interval(waited, *_FETCH_SECONDS)
        watch = watch or Watch(repo, typed)
        if ending := watch.look():
            return ending
        if left is not None and left <= 0:
            return watch.timeout()
        interval, left = _interval(waited, *_LOOK_SECONDS), time_left()
        patience.pause(interval if left is None else max(0, min(interval, left)))


def _interval(waited: float, shortest: float, longest: float) -> float:
    return min(longest, max(shortest, waited / 10))


def _remotes(repo: Repository) -> list[str]:
    head = repo.head_ref()
    wanted = {remote_of(repo), branch_named(repo, head).remote if head else None}
    if remotes := [remote for remote in repo.remotes() if remote in wanted]:
        return remotes
    raise CannotRun("there is no remote to fetch from", "leave out --fetch")
