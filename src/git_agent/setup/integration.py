"""Telling a project's agents about git agent. The files are the user's, and theirs to commit."""

import codecs
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from git_agent import limits
from git_agent.errors import Refused
from git_agent.git.repository import Repository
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


def rewrite(repo: Repository, edits: Mapping[str, Edit]) -> list[Rewrite]:
    """Every file is read and understood before any is written."""
    rewrites = [_planned(repo.require_work_tree(), name, edit) for name, edit in edits.items()]
    for one in rewrites:
        if one.new is None:
            one.file.unlink(missing_ok=True)
        elif one.new != one.old:
            _replace(one.file, one.new)
    return rewrites


def _planned(top: Path, name: str, edit: Edit) -> Rewrite:
    file = Path(os.path.realpath(top / name))
    if not file.is_relative_to(top) or ".git" in file.relative_to(top).parts:
        raise Refused(f"{name} leads out of the work tree, to {file}", "edit that file by hand")
    if os.path.lexists(file) and not file.is_file():
        raise Refused(f"{name} is not a regular file", "move it out of the way")
    old = None
    if file.exists():
        with file.open("rb") as stream:
            old = stream.read(limits.RECORD_BYTES + 1)
    try:
        codec.decode(old or b"")  # only to refuse what is not UTF-8: it also changes line ends
        text = (old or b"").decode("utf-8-sig")
        edited = edit(text)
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


def _replace(file: Path, content: bytes) -> None:
    """Whole or not at all, even on a full disk."""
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
