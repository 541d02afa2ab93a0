"""Clean up after a write that was killed before it moved the ref."""

import os
import shlex
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git import index
from git_agent.git.process import nul_terminated
from git_agent.git.repository import Repository
from git_agent.names import ROOT
from git_agent.records.tree import File

LOCK_WAIT_SECONDS = 3


class _Edit(NamedTuple):
    old: File | None
    new: File | None


class Journal:
    """A file that names the commit being landed, so that a killed write can be undone.

    Only the holder of the checkout's lock may use it.
    """

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.file = repo.git_dir / "agent.journal"

    def begin(self, old: str | None, new: str) -> None:
        with self._repo.shared_permissions():
            self.file.write_text(f"{old or ''} {new}\n")

    def recover(self) -> None:
        if self.file.exists():
            require_no_git_lock(self._repo, patience=LOCK_WAIT_SECONDS)
            self.roll_back()

    def roll_back(self) -> None:
        """Take back what the write put in the index and on disk, and nothing that came since."""
        repo, edits = self._repo, self._unlanded_edits()
        staged = _staged(repo, edits)
        if ours := [path for path, edit in edits.items() if staged.get(path) == edit.new]:
            index.unstage(repo, ours)
        self._restore({path: edit for path, edit in edits.items() if staged.get(path) in edit})
        self.file.unlink(missing_ok=True)

    def _unlanded_edits(self) -> dict[str, _Edit]:
        """Return those of the write's files that HEAD still has as they were before it."""
        repo = self._repo
        old, _, new = self.file.read_text().removesuffix("\n").partition(" ")
        if not new or not repo.find_commit(new):
            return {}
        before, after, head = map(repo.snapshot, (old or None, new, repo.head()))
        return {
            path: _Edit(before.file(path), after.file(path))
            for path in before.changed_paths(after)
            if head.file(path) == before.file(path)
        }

    def _restore(self, edits: dict[str, _Edit]) -> None:
        repo, top = self._repo, self._repo.require_work_tree()
        ours = [
            path
            for path, edit in edits.items()
            if _holds_part_of(top / path, repo.blob_cache.read(edit.new) if edit.new else b"")
        ]
        for path in ours:
            if not edits[path].old:
                _remove(top / path)
        rows = repo.git.run("ls-files", "-z", "-t", "--", ROOT).split("\0")
        in_sparse_checkout = {row[2:] for row in rows if row.startswith("H ")}
        if tracked := in_sparse_checkout.intersection(ours):
            again = ("checkout-index", "--force", "-z", "--stdin")
            repo.git.run(*again, input=nul_terminated(tracked))


def require_no_git_lock(repo: Repository, *, patience: float = 0) -> None:
    """Name the lock files that would stop a write.

    A lock of git's does not say who holds it, so none is ever removed: it may be that of a
    `git commit` whose editor is open.
    """
    own = ("index", "HEAD", "reftable/tables.list")
    shared = filter(None, (repo.head_ref(), "reftable/tables.list"))
    paths = {*(repo.git_dir / name for name in own), *(repo.common_dir / name for name in shared)}
    deadline = time.monotonic() + patience
    while locks := sorted(f"{path}.lock" for path in paths if Path(f"{path}.lock").exists()):
        if time.monotonic() >= deadline:
            raise CannotRun(
                f"nothing was written, since git has left or still holds {' and '.join(locks)}",
                "let any git command that is running here finish, and try again",
                f"if none is running: {shlex.join(['rm', *locks])}",
            )
        time.sleep(0.05)


def _staged(repo: Repository, paths: Collection[str]) -> dict[str, File]:
    rows = index.entries(repo, ROOT)
    return {path: File(*row.split()[:2]) for path, row in rows.items() if path in paths}


def _holds_part_of(path: Path, content: bytes) -> bool:
    """Tell whether a file holds the start of this content.

    Git removes a file and then writes it anew, so it may be missing or cut short.
    """
    found = path.read_bytes() if path.is_file() else b""
    return content.replace(b"\r\n", b"\n").startswith(found.replace(b"\r\n", b"\n"))


def _remove(path: Path) -> None:
    """Remove a file, and the folders that this leaves empty."""
    if path.is_file():
        path.unlink()
    with suppress(OSError):
        os.removedirs(path.parent)
