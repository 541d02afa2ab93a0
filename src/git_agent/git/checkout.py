"""Land a commit on HEAD, and update the index and the work tree to match."""

import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from git_agent.errors import CannotRun, Refused
from git_agent.git import index
from git_agent.git.crash_recovery import LOCK_WAIT_SECONDS, Journal, require_no_git_lock
from git_agent.git.lock import locked
from git_agent.git.process import GitFailed, as_bytes, as_text, nul_terminated
from git_agent.git.repository import Repository
from git_agent.git.target import TipMoved
from git_agent.names import ROOT

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
# The index goes first: were it left behind, the user's next commit would delete the new records.
# A file that was only touched looks edited to read-tree until the index is refreshed.
# The lock is the shell's stdin, and is kept from git, which may start a daemon.
_ADVANCE = """
stage() {
    [ "$(git rev-parse --quiet --verify HEAD)" = "$2" ] &&
    git read-tree -m -u --no-recurse-submodules "$1" "$3"
}
{
    stage "$@" 2>/dev/null || { git update-index -q --refresh; stage "$@"; } &&
    git update-ref -m "$4" HEAD "$3" "$2" &&
    rm -f "$5"
} </dev/null
"""


def operation_in_progress(repo: Repository) -> str | None:
    return next((name for mark, name in _OPERATIONS.items() if _is_marked(repo, mark)), None)


def _is_marked(repo: Repository, mark: str) -> bool:
    if mark in ("CHERRY_PICK_HEAD", "REVERT_HEAD") and (repo.git_dir / "reftable").is_dir():
        return repo.find_commit(mark) is not None
    return (repo.git_dir / mark).exists()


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
        """Hold this worktree's write lock, and clean up after a killed write.

        The kernel drops the lock when its last holder dies, so it is never stale.
        """
        with locked(self._repo, self._repo.git_dir / "agent.flock") as self._lock:
            self._journal.recover()
            yield

    def tip(self) -> str | None:
        return self._repo.head()

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        self._refuse_links(paths)
        scope = paths if 0 < len(paths) < 100 else [ROOT]
        changed = index.status(self._repo, *scope, untracked="all")
        self._refuse_ignored(paths)
        return [path for path in changed if path in paths]

    def advance(self, old: str | None, new: str, reason: str) -> None:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while (complaint := self._try_to_advance(old, new, reason)) is not None:
            # An editor's background `git status` holds the index for a moment.
            if ".lock" not in complaint or time.monotonic() > deadline or self.tip() != old:
                self._give_up(old, new, complaint)
                return
            time.sleep(0.05)

    def _try_to_advance(self, old: str | None, new: str, reason: str) -> str | None:
        """Move HEAD, and return git's error if that fails.

        The shell has a session of its own, so it finishes even if we are killed.
        """
        self._journal.begin(old, new)
        arguments = (old or self._repo.empty_tree, old or "", new, reason, self._journal.file)
        shell = subprocess.Popen(
            ["sh", "-c", _ADVANCE, "git-agent", *arguments],
            cwd=self._top,
            env={**self._repo.git.environment, "GIT_NO_REPLACE_OBJECTS": "1"},
            stdin=self._lock,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._repo.while_landing()
        errors = shell.communicate()[1]
        return as_text(errors).strip() if shell.returncode else None

    def _give_up(self, old: str | None, new: str, complaint: str) -> None:
        # If someone else holds the index now, the journal stays for the next write.
        with suppress(GitFailed):
            self._journal.roll_back()
        repo, tip = self._repo, self.tip()
        if tip is None or tip == old:
            require_no_git_lock(repo)
            raise CannotRun(f"nothing was written, since git says: {complaint}", "git status")
        if repo.is_ancestor(new, tip):
            return
        attempt, head = repo.snapshot(new), repo.snapshot(tip)
        written = repo.snapshot(old).changed_paths(attempt)
        if all(head.file(path) == attempt.file(path) for path in written):
            cause = "a git commit ran at the same moment, and this change went in as part of it"
            raise CannotRun(cause, "do not run the command again; git agent log shows the change")
        raise TipMoved

    def _refuse_links(self, paths: Collection[str]) -> None:
        for folder in {(self._top / path).parent for path in paths}:
            if folder.resolve() != folder:
                cause = f"{folder.relative_to(self._top)} is behind a symbolic link"
                raise Refused(f"{cause}, and those are never followed", "make it a real folder")
        if (self._top / ROOT / ".git").exists():
            cause = f"{ROOT} is a git repository of its own, so this one cannot hold its files"
            raise Refused(cause, f"mv {ROOT} ../old-agent && git agent import ../old-agent")

    def _refuse_ignored(self, paths: Collection[str]) -> None:
        check = ("--no-literal-pathspecs", "check-ignore", "--stdin", "-z", "--verbose")
        process = self._repo.git.start(*check)
        output, errors = process.communicate(as_bytes(nul_terminated(paths)))
        if process.returncode not in (0, 1):
            raise GitFailed(check, errors)
        fields = iter(as_text(output).split("\0"))
        for source, line, pattern, path in zip(*[fields] * 4, strict=False):
            if not pattern.startswith("!"):
                cause = f"git ignores {path}, and records must be committed"
                raise Refused(cause, f"remove or narrow `{pattern}` at {source}:{line}")
