"""Keeping other processes of ours out while one writes."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agent.git.repository import Repository


@contextmanager
def locked(repo: Repository, path: Path) -> Iterator[int]:
    """Hold a lock, and yield its descriptor. It is never stale, since it dies with its holders."""
    with repo.shared_permissions():
        lock = path.open("a")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()
