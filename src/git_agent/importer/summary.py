"""Record what an import did with each file, and why."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from git_agent.records.model import Record
from git_agent.text import counted


@dataclass(frozen=True, order=True)
class RecordRow:
    kind: str
    path: str
    id: str
    status: str
    notes: list[str]

    @classmethod
    def of(cls, record: Record, path: str, notes: list[str]) -> "RecordRow":
        return cls(record.lifecycle.kind, path, record.id, record.state, notes)


@dataclass(frozen=True)
class FileRow:
    path: str
    at: str | None
    reason: str


@dataclass
class Summary:
    source: str
    digest: str | None = None
    """The manifest's digest, which an approver signs. None if there is nothing to import."""
    converted: list[RecordRow] = field(default_factory=list)
    present: list[RecordRow] = field(default_factory=list)
    kept: list[FileRow] = field(default_factory=list)
    """Committed byte for byte."""
    left: list[FileRow] = field(default_factory=list)
    """Not committed, and not touched."""
    missing: dict[str, list[str]] = field(default_factory=dict)

    @property
    def totals(self) -> str:
        kinds = Counter(row.kind for row in self.converted)
        parts = [counted(number, kind) for kind, number in kinds.items()]
        return ", ".join(parts or [counted(len(self.kept), "file")])

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
