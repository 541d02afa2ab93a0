"""Choosing the worktree that a tool call acts in."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from git_agent.errors import BadUsage, CannotRun
from git_agent.git.process import Git
from git_agent.git.repository import Repository


def git_for_call(launch: Git, root_uris: Sequence[str], named: str | None) -> Git:
    """Return a git in the folder that the call names, else in the client's root, else `launch`.

    The server keeps to the repository that it was started in. If that is none, the roots choose.
    """
    if not root_uris and named is None:
        return launch
    home = _repository_of(launch)
    folders = filter(None, map(_folder_of, root_uris))
    roots = [repo for one in folders if (repo := _repository_of(launch.elsewhere(one)))]
    allowed = {repo.common_dir.resolve() for repo in ([home] if home else roots)}
    ours = {repo.work_tree: repo for repo in roots if repo.common_dir.resolve() in allowed}
    is_at_home = not ours or (home is not None and home.work_tree in ours)
    usual = launch if is_at_home else launch.elsewhere(next(iter(ours.values())).folder)

    if named is None:
        if not is_at_home and len(ours) > 1:
            cause = f"the client has several worktrees open: {', '.join(map(str, ours))}"
            raise BadUsage(cause, "name yours in the argument worktree")
        return usual
    git = launch.elsewhere(usual.directory / named)
    repo = _repository_of(git)
    if not (repo and repo.work_tree and repo.common_dir.resolve() in allowed):
        cause = f"{named} is not a folder in a worktree of the repository that this server serves"
        raise BadUsage(cause, "git worktree list names them")
    return git


def _folder_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    is_local = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return Path(os.fsdecode(unquote_to_bytes(parts.path))) if is_local else None


def _repository_of(git: Git) -> Repository | None:
    try:
        return Repository(git) if git.directory.is_dir() else None
    except (CannotRun, OSError):
        return None
