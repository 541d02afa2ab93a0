"""Read the files to import, and hold the records that they are converted into."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from git_agent import limits
from git_agent.errors import Refused
from git_agent.git.file_history import commit_times
from git_agent.git.process import Git
from git_agent.records import codec
from git_agent.records.codec import TooLarge
from git_agent.records.contract import Contract
from git_agent.records.import_manifest import UNKNOWN_TIME
from git_agent.records.model import Record, timestamp
from git_agent.text import printable


@dataclass(frozen=True)
class Source:
    """The files of the folder that is being imported."""

    paths: Sequence[str]
    """Regular files only, sorted, and spelled from the top of the source."""
    read: Callable[[str], bytes]
    commit_times: Callable[[str], Sequence[str]] = lambda path: ()
    """The times of the commits that changed a file, oldest first."""

    def text(self, path: str) -> str:
        return codec.decode(self.read(path))

    def first_seen(self, path: str) -> str:
        return next(iter(self.commit_times(path)), UNKNOWN_TIME)

    def last_seen(self, path: str) -> str:
        return next(reversed(self.commit_times(path)), UNKNOWN_TIME)


@dataclass
class Conversion:
    """One record, and the file that it was made from."""

    path: str
    record: Record
    notes: list[str] = field(default_factory=list)
    """Each way in which the record says something else than its source."""
    contract: Contract | None = None


@dataclass
class ParsedSource:
    """What became of each file in a source."""

    conversions: list[Conversion] = field(default_factory=list)
    homes: dict[str, str | None] = field(default_factory=dict)
    """The files to commit, each with its place here, or None if it goes among the originals."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a file or a folder did not become a record."""
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For each index, the ids that it lists and no file holds."""


MOST_FILES = 100_000
MOST_BYTES = 200 * 1024 * 1024
_NARROW = "import one of its folders at a time"


class SourceFolder:
    """Reads someone else's folder without following a link or running anything in it.

    A single file is read as a folder that holds nothing else.
    """

    def __init__(self, git: Git, path: Path) -> None:
        self.root = path if path.is_dir() else path.parent
        self.paths: list[str] = []
        self.passed_over: dict[str, str] = {}
        self._git = git.elsewhere(self.root)
        self._contents: dict[str, bytes] = {}
        self._bytes_read = 0
        if path.is_dir():
            self._walk()
        elif path.is_file():
            self.paths.append(path.name)
        self.paths.sort()

    def read(self, path: str) -> bytes:
        """Read a file only once, so that what is converted is also what is kept."""
        if path not in self._contents:
            with os.fdopen(os.open(self.root / path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
                if (size := os.fstat(file.fileno()).st_size) > limits.RECORD_BYTES:
                    raise TooLarge.of_size(size)
                self._contents[path] = file.read()
            self._bytes_read += size
            if self._bytes_read > MOST_BYTES:
                raise Refused(f"the source holds over {MOST_BYTES:,} bytes of records", _NARROW)
        return self._contents[path]

    def commit_times(self, path: str) -> list[str]:
        return self._history.get(path, [])

    @cached_property
    def _history(self) -> dict[str, list[str]]:
        seconds = commit_times(self._git)
        return {
            path: [timestamp(datetime.fromtimestamp(time, UTC)) for time in sorted(times)]
            for path, times in seconds.items()
        }

    def _walk(self) -> None:
        pending, seen = [""], 0
        while pending:
            prefix = pending.pop()
            with os.scandir(self.root / prefix) as entries:
                for entry in entries:
                    path, seen = prefix + entry.name, seen + 1
                    if seen > MOST_FILES:
                        raise Refused(f"the source holds over {MOST_FILES:,} files", _NARROW)
                    if reason := _why_pass_over(entry):
                        self.passed_over[printable(path)] = reason
                    elif entry.is_file():
                        self.paths.append(path)
                    elif entry.is_dir() and entry.name != ".git":
                        pending.append(f"{path}/")


def _why_pass_over(entry: os.DirEntry[str]) -> str | None:
    if entry.is_symlink():
        return "a symbolic link, and those are never followed"
    if printable(entry.name) != entry.name or "\n" in entry.name:
        return "its name is not plain text"
    if entry.name != ".git" and entry.is_dir() and entry.name.startswith((".", "node_modules")):
        return "a hidden or installed folder"
    return None
