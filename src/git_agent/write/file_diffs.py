"""Compare two versions of each file, read by their object ids."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from git_agent.git.repository import Repository
from git_agent.git.text_diff import patch_lines
from git_agent.records.change_set import Versions
from git_agent.records.codec import TooLarge
from git_agent.records.tree import REGULAR, SUBMODULE, File

_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\ufffd]")


@dataclass(frozen=True)
class FileDiff:
    path: str
    before: File | None
    after: File | None
    lines: list[str] | None
    """None where the content is binary, or too large."""
    raw_lines: list[str] = field(default_factory=list)
    """The diff of the bytes, where `lines` decode UTF-16 and a shell would read something else."""

    @property
    def is_unseen(self) -> bool:
        """Whether it brings in content that the diff does not show. A deletion brings none."""
        return self.after is not None and (self.lines is None or self.after.mode == SUBMODULE)

    def as_json(self) -> dict[str, object]:
        before, after = (file and file._asdict() for file in (self.before, self.after))
        data = {"path": self.path, "before": before, "after": after, "lines": self.lines}
        return data | ({"raw_lines": self.raw_lines} if self.raw_lines else {})


def file_diffs(repo: Repository, versions: Versions) -> Iterator[FileDiff]:
    for path, (before, after) in sorted(versions.items()):
        old, new = _text(repo, before), _text(repo, after)
        if new is None or (old is None and after is None):
            yield FileDiff(path, before, after, None)
        else:
            yield FileDiff(path, before, after, *_diffs(old or b"", new))


def _diffs(old: bytes, new: bytes) -> tuple[list[str], list[str]]:
    """Return the diff as text and, if that could hide anything, the diff of the bytes."""
    old_text, new_text = _from_utf16(old), _from_utf16(new)
    if new_text is None:
        return list(patch_lines(old, new)), []
    lines = list(patch_lines(old if old_text is None else old_text.encode(), new_text.encode()))
    # Any other character is two bytes, and those may spell a command to a program that reads bytes.
    is_faithful = new_text.isascii() and lines and (old_text is not None or not old)
    return lines, [] if is_faithful else list(patch_lines(old, new))


def _text(repo: Repository, file: File | None) -> bytes | None:
    """Return the content, or None if it is binary or too large."""
    if file is None:
        return b""
    if file.mode == SUBMODULE:
        return f"Subproject commit {file.oid}\n".encode()
    try:
        content = repo.blob_cache.read(file._replace(mode=REGULAR))  # a link's blob is its target
    except TooLarge:
        return None
    return None if _is_binary(content) else content


def _is_binary(content: bytes) -> bool:
    """Tell whether content is too far from text to show.

    Git takes one NUL for binary, but a shell runs a script that is padded with them.
    """
    if b"\0" not in content or _from_utf16(content) is not None:
        return False
    text = content.replace(b"\0", b"").decode(errors="replace")
    return _NOT_TEXT.subn("", text)[1] > len(text) / 8


def _from_utf16(content: bytes) -> str | None:
    if not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    try:
        return content.decode("utf-16")
    except UnicodeDecodeError:
        return None
