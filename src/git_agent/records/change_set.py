"""The exact change to the code that a merge decision asks about."""

import re
from urllib.parse import unquote

from pydantic import Field

from git_agent.records.model import DecisionId, Model, ObjectId, Text, Version, sha256
from git_agent.records.tree import File

Versions = dict[str, tuple[File | None, File | None]]
"""Each path as git spells it, with its file before and after."""


class FileVersion(Model):
    mode: str = Field(pattern="^[0-7]{6}$")
    oid: ObjectId


class FileChange(Model):
    path: Text
    """Percent-encoded where git's path is not UTF-8; `%` itself is written `%25`."""
    before: FileVersion | None
    after: FileVersion | None


class ChangeSet(Model):
    schema_version: Version
    base: ObjectId
    """Where the branch left its target. This and `head` are a reader's aid, and bind nothing."""
    head: ObjectId
    refreshes: DecisionId | None = None
    """An earlier request for this change. Whoever approved that is shown only the difference."""
    files: list[FileChange] = Field(min_length=1)

    @property
    def digest(self) -> str:
        return sha256(self.canonical())

    @property
    def versions(self) -> Versions:
        return versions_of(self.files)


def versions_of(files: list[FileChange]) -> Versions:
    return {
        unquote(file.path, errors="surrogateescape"): (_file(file.before), _file(file.after))
        for file in files
    }


def file_change(path: str, before: File | None, after: File | None) -> FileChange:
    spelled = re.sub("[%\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", path)
    return FileChange(path=spelled, before=_version(before), after=_version(after))


def _file(version: FileVersion | None) -> File | None:
    return File(version.mode, version.oid) if version else None


def _version(file: File | None) -> FileVersion | None:
    return FileVersion(mode=file.mode, oid=file.oid) if file else None
