"""The repository as the server keeps it open, and the thread that follows its remote."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

from git_agent.board.remote import fetch_questions
from git_agent.errors import AgentError
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.git.tips import REQUEST_REFSPECS
from git_agent.serve.project_state import ProjectState, version_of

T = TypeVar("T")
_SECONDS_BETWEEN_FETCHES = 10
_SECONDS_TO_FETCH = 60


class Clone:
    """Runs all work on one thread, since a repository's reader serves one caller at a time."""

    def __init__(self, git: Git) -> None:
        self._git, self._repo = git, Repository(git)
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._state: ProjectState | None = None
        self.transfer_lock = threading.RLock()
        """Held to fetch or push, since two at once would fight over the same refs."""
        self.trouble: str | None = None
        """Why the last fetch failed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.shutdown(cancel_futures=True)
        self._repo.store.close()

    def submit(self, work: Callable[[ProjectState], T]) -> Future[T]:
        return self._worker.submit(lambda: work(self.state()))

    def state(self) -> ProjectState:
        """Return the project as its refs are now. Call this only from submitted work."""
        version = version_of(self._repo)
        if self._state is None or self._state.version != version:
            self._state = ProjectState(self._repo, version)
        return self._state

    def fetch(self) -> None:
        with self.transfer_lock:
            try:
                repo = Repository(self._git)
                try:
                    self.trouble = fetch_questions(
                        repo, *REQUEST_REFSPECS, seconds=_SECONDS_TO_FETCH
                    )
                finally:
                    repo.store.close()
            except AgentError as error:
                self.trouble = error.cause

    @contextmanager
    def following(self) -> Iterator[None]:
        """Fetch now, and again every few seconds."""
        stopped = threading.Event()

        def follow() -> None:
            self.fetch()
            while not stopped.wait(_SECONDS_BETWEEN_FETCHES):
                self.fetch()

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()
