"""Landing a commit on HEAD, with the index and the work tree kept in step."""

import fcntl
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from git_agent.errors import CannotRun, Refused
from git_agent.records.layout import ROOT
from git_agent.repo.git import GitFailed, as_text, nul_terminated
from git_agent.repo.journal import Journal
from git_agent.repo.repository import Repository
from git_agent.repo.target import TipMoved

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
# One shell in a session of its own, so that killing us cannot stop it halfway.
_ADVANCE = """
git read-tree -m -u --no-recurse-submodules "$1" "$3" || exit 1
git update-ref -m "$4" HEAD "$3" "$2" && exit
git read-tree -m -u --no-recurse-submodules "$3" "$1"
exit 2
"""
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_PATIENCE_SECONDS = 3


def operation_in_progress(repo: Repository) -> str | None:
    return next((name for f, name in _OPERATIONS.items() if (repo.git_dir / f).exists()), None)


class Checkout:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._top = repo.require_work_tree()
        self._journal = Journal(repo)
        self._lock = -1

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self.exclusive():
            if operation := operation_in_progress(self._repo):
                ways_out = "reset" if operation == "bisect" else "--continue, or --abort"
                cause = f"git {operation} is in progress, and a commit now would become part of it"
                raise Refused(cause, f"finish it first: git {operation} {ways_out}")
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """The kernel drops the lock when its last holder dies, so it is never stale."""
        with (self._repo.git_dir / "agent.flock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._lock = lock.fileno()
            self._journal.recover()
            yield

    def tip(self) -> str | None:
        return self._repo.head()

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        self._refuse_links(paths)
        # This also refreshes the index's timestamps, without which read-tree sees an edit.
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        scope = paths if len(paths) < 100 else [ROOT]
        rows = self._repo.git.run(*status, "--", *scope, start_new_session=True).split("\0")
        self._refuse_ignored(paths)
        return [row[3:] for row in rows if row[3:] in paths]

    def advance(self, old: str | None, new: str, reason: str) -> None:
        self._journal.begin(old, new)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (attempt := self._try_to_advance(old, new, reason)).returncode:
            # An editor's background `git status` holds the index for a moment.
            if b".lock" not in attempt.stderr or time.monotonic() > deadline:
                break
            time.sleep(0.05)
        if attempt.returncode not in (0, 1):
            self._journal.roll_back()
        self._journal.end()
        if attempt.returncode and self.tip() != new:
            if self.tip() != old:
                raise TipMoved
            cause = f"nothing was written, since git says: {as_text(attempt.stderr).strip()}"
            raise CannotRun(cause, "git status")

    def _try_to_advance(
        self, old: str | None, new: str, reason: str
    ) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(
            ["sh", "-c", _ADVANCE, "git-agent", old or _EMPTY_TREE, old or "", new, reason],
            cwd=self._top,
            env={**self._repo.git.environment, "GIT_NO_REPLACE_OBJECTS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
            pass_fds=[self._lock],
        )

    def _refuse_links(self, paths: Collection[str]) -> None:
        for folder in {(self._top / path).parent for path in paths}:
            if folder.resolve() != folder:
                cause = f"{folder.relative_to(self._top)} is behind a symbolic link"
                raise Refused(f"{cause}, and those are never followed", "make it a real folder")
        if (self._top / ROOT / ".git").exists():
            cause = f"{ROOT} is a git repository of its own, so this one cannot hold its files"
            raise Refused(cause, f"mv {ROOT} ../old-agent; git agent import ../old-agent")

    def _refuse_ignored(self, paths: Collection[str]) -> None:
        check = ("--no-literal-pathspecs", "check-ignore", "--stdin", "-z", "--verbose")
        process = self._repo.git.start(*check)
        output, errors = process.communicate(nul_terminated(paths).encode())
        if process.returncode not in (0, 1):
            raise GitFailed("check-ignore", errors)
        fields = iter(as_text(output).split("\0"))
        for source, line, pattern, path in zip(*[fields] * 4, strict=False):
            if not pattern.startswith("!"):
                cause = f"git ignores {path}, and records must be committed"
                raise Refused(cause, f"remove or narrow `{pattern}` at {source}:{line}")
