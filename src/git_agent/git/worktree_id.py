"""Tell one worktree from every other, even where branches, users and paths have the same names."""

import hashlib
import os

from git_agent.git.repository import Repository

_FILE = "agent-worktree-id"


def read(repo: Repository) -> str | None:
    """Return the worktree's id, if it has one. The path is part of it, so that a copy differs."""
    file = repo.git_dir / _FILE
    if not file.exists():
        return None
    return hashlib.sha256(file.read_bytes() + os.fsencode(repo.git_dir)).hexdigest()[:32]


def create(repo: Repository) -> None:
    """Give the worktree an id, unless it has one. The caller holds the checkout's lock."""
    file = repo.git_dir / _FILE
    if not file.exists():
        with repo.shared_permissions():
            file.write_text(os.urandom(16).hex())
