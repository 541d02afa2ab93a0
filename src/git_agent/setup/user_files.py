"""Editing files that belong to the user, who is left to commit them."""

import codecs
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from git_agent import limits
from git_agent.errors import Refused
from git_agent.records import codec

Edit = Callable[[str], str]


class Rewrite(NamedTuple):
    name: str
    file: Path
    """With symbolic links followed, so that they stay links."""
    old: bytes | None
    new: bytes | None

    @property
    def effect(self) -> str:
        if self.old == self.new:
            return "unchanged"
        return "created" if self.old is None else "deleted" if self.new is None else "updated"


def rewrite(top: Path, edits: Iterable[tuple[str, Edit]]) -> list[Rewrite]:
    """Apply edits to the named files. Every file is read and understood before any is written."""
    by_file: dict[Path, tuple[str, list[Edit]]] = {}
    for name, edit in edits:
        by_file.setdefault(real_path(top, name), (name, []))[1].append(edit)
    rewrites = [_planned(top, file, *named_edits) for file, named_edits in by_file.items()]
    for one in rewrites:
        if one.new == one.old:
            continue
        if one.new is None:
            _delete(top, one.file)
        else:
            _replace(one.file, one.new)
    return rewrites


def real_path(top: Path, name: str) -> Path:
    return Path(os.path.realpath(top / name))


def newline_of(text: str) -> str:
    """Return the line end that a text uses."""
    return "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"


def _planned(top: Path, file: Path, name: str, edits: Sequence[Edit]) -> Rewrite:
    if not file.is_relative_to(top) or ".git" in file.relative_to(top).parts:
        raise Refused(f"{name} leads out of the work tree, to {file}", "edit that file by hand")
    if os.path.lexists(file) and not file.is_file():
        raise Refused(f"{name} is not a regular file", "move it out of the way")
    if blocker := next((one for one in file.parents if one.is_file()), None):
        raise Refused(f"{blocker.relative_to(top)} is not a folder", "move it out of the way")
    old = None
    if file.exists():
        with file.open("rb") as stream:
            old = stream.read(limits.RECORD_BYTES + 1)
    try:
        codec.decode(old or b"")  # only to refuse what is not UTF-8: it also changes line ends
        edited = text = (old or b"").decode("utf-8-sig")
        for edit in edits:
            edited = edit(edited)
    except codec.Unreadable as problem:
        cause = f"{name}:{problem.line}: {problem.cause}"
        raise Refused(cause, "correct that; nothing was written") from None
    if edited == text:
        return Rewrite(name, file, old, old)
    # A file of our making ends in a line end. One that we found empty gets none, and so is kept.
    if old is not None and not text:
        edited = edited.removesuffix("\n")
    mark = codecs.BOM_UTF8 if old and old.startswith(codecs.BOM_UTF8) else b""
    is_spent = not edited and text.endswith("\n") and file == top / name
    return Rewrite(name, file, old, None if is_spent else mark + edited.encode())


def _delete(top: Path, file: Path) -> None:
    """Delete a file and, as git does, the folders that this leaves empty."""
    file.unlink()
    with suppress(OSError):
        for folder in file.relative_to(top).parents[:-1]:
            (top / folder).rmdir()


def _replace(file: Path, content: bytes) -> None:
    """Write a file whole or not at all, even on a full disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
