"""The list of what one import brought in. Only these records may skip the usual steps."""

from pydantic import Field

from git_agent.records.contract import Contract
from git_agent.records.mission import Mission
from git_agent.records.model import Digest, Model, Text, Version, no_items, sha256

UNKNOWN = "unknown"
UNKNOWN_TIME = "1970-01-01T00:00:00Z"
"""For a time that a schema demands and the source lacks."""


class ImportedRecord(Model):
    id: Text
    status: Text
    digest: Digest
    """Of the record as it was imported, so that approving the import approves its content."""


class Terms(Model):
    """An unfinished mission and its contract as imported. Later steps are judged from these."""

    mission: Mission
    contract: Contract


class ImportManifest(Model):
    schema_version: Version
    source: Text
    records: list[ImportedRecord]
    unfinished: list[Terms] = Field(default_factory=no_items)
    files: dict[str, Digest] = Field(default_factory=dict)
    """The source's files that were copied, so that none is copied twice."""
    notes: list[str] = Field(default_factory=no_items)

    @property
    def digest(self) -> str:
        return sha256(self.canonical())
