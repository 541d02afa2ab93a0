"""The difference between two versions of each file, read by their object ids."""

from collections.abc import Iterator
from dataclasses import dataclass

from git_agent.records.change_set import Versions
from git_agent.records.codec import TooLarge
from git_agent.records.tree import File
from git_agent.repo.patches import patch_lines
from git_agent.repo.repository import Repository

_SUBMODULE = "160000"
_SAMPLE_BYTES = 8000


@dataclass(frozen=True)
class FileDiff:
    path: str
    before: File | None
    after: File | None
    lines: list[str] | None
    """None where the content is binary, or too large."""

    def as_json(self) -> dict[str, object]:
        before, after = (file and file._asdict() for file in (self.before, self.after))
        return {"path": self.path, "before": before, "after": after, "lines": self.lines}


def file_diffs(repo: Repository, versions: Versions) -> Iterator[FileDiff]:
    for path, (before, after) in sorted(versions.items()):
        try:
            old, new = _content(repo, before), _content(repo, after)
        except TooLarge:
            yield FileDiff(path, before, after, None)
        else:
            is_binary = _is_binary(new) or (_is_binary(old) and not new)
            lines = patch_lines(b"" if _is_binary(old) else old, new)
            yield FileDiff(path, before, after, None if is_binary else list(lines))


def _content(repo: Repository, file: File | None) -> bytes:
    if file is None:
        return b""
    if file.mode == _SUBMODULE:
        return f"Subproject commit {file.oid}\n".encode()
    return repo.shelf.read(file._replace(mode="100644"))  # a link's blob is its target


def _is_binary(content: bytes) -> bool:
    """Git takes one NUL for binary, and then a NUL in a comment would hide a whole script."""
    sample = content[:_SAMPLE_BYTES].decode(errors="replace")
    return "\0" in sample and sample.count("\0") + sample.count("\ufffd") > max(len(sample) / 8, 8)
