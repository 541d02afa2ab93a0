"""Name all that can change in a repository, other than its index and its files on disk."""

from git_agent.git import worktree_id
from git_agent.git.repository import Repository


def repository_state(repo: Repository) -> object:
    """Return a value that changes with any ref, any worktree's HEAD, or the configuration."""
    refs = list(repo.ref_rows())
    worktrees = repo.worktree_listing()
    # The list gives no HEAD for a bare repository, even if it is used with a work tree.
    head = (repo.head_ref(), repo.head()) if "\0bare\0" in worktrees else None
    return refs, worktrees, head, repo.work_tree, repo.configuration, worktree_id.read(repo)
