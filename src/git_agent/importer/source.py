"""The files to import, and the records that they are converted into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from git_agent.records import codec
from git_agent.records.contract import Contract
from git_agent.records.import_manifest import UNKNOWN_TIME
from git_agent.records.model import Record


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
