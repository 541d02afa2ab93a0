"""The list of records that one import brought in."""

from pydantic import Field

from git_agent.records.model import Digest, Model, Text, Version, sha256


class ImportedRecord(Model):
    id: Text
    status: Text
    digest: Digest
    """Of the record as it was imported, so that approving the import approves its content."""


class ImportManifest(Model):
    schema_version: Version
    source: Text
    records: list[ImportedRecord]
    notes: list[str] = Field(default_factory=list)

    @property
    def digest(self) -> str:
        return sha256(self.canonical())
