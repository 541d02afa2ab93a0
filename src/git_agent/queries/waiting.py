"""Blocking until a verdict arrives."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from git_agent.errors import CannotRun
from git_agent.queries.watch import Ending, Watch
from git_agent.repo import transfer
from git_agent.repo.branches import branch_named
from git_agent.repo.default_branch import remote_of
from git_agent.repo.repository import Repository

# Each is a least and a most.
_LOOK_SECONDS = (0.2, 2)
_FETCH_SECONDS = (1, 30)
_TRANSFER_SECONDS = (10, 600)


@dataclass(frozen=True)
class Patience:
    seconds: float | None = None
    fetch: bool = False
    on_trouble: Callable[[str], None] = lambda cause: None
    pause: Callable[[float], None] = time.sleep


def wait(repo: Repository, typed: str, patience: Patience) -> Ending:
    """Looks and fetches grow rarer as the wait grows longer."""
    began = time.monotonic()
    deadline = math.inf if patience.seconds is None else began + patience.seconds
    fetcher = _Fetcher(repo, _remotes(repo) if patience.fetch else [], patience.on_trouble)
    fetcher.fetch(deadline)
    watch, fetch_due, is_fresh = Watch(repo, typed), time.monotonic() + _FETCH_SECONDS[0], True
    while True:
        ending, now = watch.look(), time.monotonic()
        is_late = ending.outcome == "expired" if ending else now >= deadline
        # A verdict may have reached the remote in time, but after the last fetch.
        if (ending and not is_late) or (is_late and is_fresh):
            return ending or watch.timeout()
        if not is_late:
            patience.pause(min(_interval(now - began, *_LOOK_SECONDS), deadline - now))
        if is_fresh := is_late or time.monotonic() >= fetch_due:
            fetcher.fetch(deadline)
            fetch_due = time.monotonic() + _interval(now - began, *_FETCH_SECONDS)


@dataclass
class _Fetcher:
    repo: Repository
    remotes: list[str]
    on_trouble: Callable[[str], None]
    troubled: set[str] = field(default_factory=set)

    def fetch(self, deadline: float) -> None:
        """A failure is told once, and the wait goes on: a network may be down for a while."""
        for remote in self.remotes:
            left = max(deadline - time.monotonic(), _TRANSFER_SECONDS[0])
            try:
                transfer.fetch(self.repo, remote, min(left, _TRANSFER_SECONDS[1]))
            except transfer.Unreachable as error:
                if remote not in self.troubled:
                    self.on_trouble(f"{error.cause}; still trying")
                self.troubled.add(remote)


def _interval(waited: float, shortest: float, longest: float) -> float:
    return min(longest, max(shortest, waited / 10))


def _remotes(repo: Repository) -> list[str]:
    head = repo.head_ref()
    wanted = {remote_of(repo), branch_named(repo, head).remote if head else None}
    if remotes := [remote for remote in repo.remotes() if remote in wanted]:
        return remotes
    raise CannotRun("there is no remote to fetch from", "leave out --fetch")
