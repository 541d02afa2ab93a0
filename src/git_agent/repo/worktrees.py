"""The worktrees of a repository, and which of them has a branch checked out."""

from pathlib import Path
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.repo.repository import Repository

# While these are under way HEAD is detached, and git returns to the branch afterwards.
_BRANCH_IN_USE = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Worktree(NamedTuple):
    path: Path
    head: str
    ref: str | None
    """None on a detached HEAD."""


def worktrees(repo: Repository) -> list[Worktree]:
    listing = repo.git.run("worktree", "list", "--porcelain", "-z").split("\0\0")
    entries = (dict(row.partition(" ")[::2] for row in entry.split("\0")) for entry in listing)
    return [
        Worktree(Path(entry["worktree"]), entry["HEAD"], entry.get("branch"))
        for entry in entries
        if "HEAD" in entry
    ]


def holder_of(repo: Repository, ref: str) -> Repository | None:
    """The worktree that would be out of step if the branch moved without it."""
    if repo.work_tree and repo.head_ref() == ref:
        return repo
    for worktree in worktrees(repo):
        is_there = (worktree.path / ".git").exists()
        if worktree.ref == ref and not is_there:
            cause = f"{ref} is checked out in {worktree.path}, which is missing"
            raise CannotRun(cause, "if it is gone for good: git worktree prune")
        if is_there and worktree.ref in (ref, None):
            other = Repository(repo.git.elsewhere(worktree.path))
            if worktree.ref or _will_return_to(other, ref):
                return other
    return None


def _will_return_to(repo: Repository, ref: str) -> bool:
    files = (repo.git_dir / name for name in _BRANCH_IN_USE)
    names = {file.read_text(errors="surrogateescape").strip() for file in files if file.exists()}
    return bool(names & {ref, ref.removeprefix("refs/heads/")})
