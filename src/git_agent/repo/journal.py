"""Cleaning up after a write that died between the work tree and the ref."""

import time
from pathlib import Path

from git_agent.repo.git import nul_terminated
from git_agent.repo.repository import Repository

_WRITE_SECONDS = 10


class Journal:
    """Only the holder of the checkout's lock may use it."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._file = repo.git_dir / "agent.journal"

    def begin(self, old: str | None, new: str) -> None:
        self._file.write_text(f"{old or ''} {new}\n")

    def end(self) -> None:
        self._file.unlink()

    def recover(self) -> None:
        if self._file.exists():
            self._break_our_locks()
            self.roll_back()
            self.end()

    def roll_back(self) -> None:
        """Return to HEAD each file that the write got to, unless someone has edited it since."""
        repo, top = self._repo, self._repo.require_work_tree()
        old, _, new = self._file.read_text().removesuffix("\n").partition(" ")
        if not new or not repo.find_commit(new):
            return
        attempt, head = repo.snapshot(new), repo.snapshot(repo.head())
        written = repo.snapshot(old or None).changed_paths(attempt)
        paths = [path for path in written if head.file(path) != attempt.file(path)]
        rows = (f"{' '.join(head.file(path) or ('0', '0' * len(new)))}\t{path}" for path in paths)
        repo.git.run("update-index", "-z", "--index-info", input=nul_terminated(rows))
        for path in paths:
            file = attempt.file(path)
            if _holds_part_of(top / path, repo.shelf.read(file) if file else b""):
                (top / path).unlink(missing_ok=True)
                if head.file(path):
                    repo.git.run("checkout-index", "--index", "--", path)

    def _break_our_locks(self) -> None:
        """A lock of git's that dates from the dead write, and does not go away, was its own."""
        repo, began = self._repo, self._file.stat().st_mtime
        locks = [repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock"]
        locks += [
            repo.common_dir / f"{ref}.lock" for ref in (repo.head_ref(), "reftable/tables.list")
        ]
        if any(lock.exists() for lock in locks):
            time.sleep(1)
        for lock in locks:
            if lock.exists() and 0 <= lock.stat().st_mtime - began < _WRITE_SECONDS:
                lock.unlink()


def _holds_part_of(path: Path, content: bytes) -> bool:
    found = path.read_bytes() if path.is_file() else b""
    return content.replace(b"\r\n", b"\n").startswith(found.replace(b"\r\n", b"\n"))
