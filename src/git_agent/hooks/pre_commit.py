"""The pre-commit framework reads git's lines itself, and passes one push on in variables."""

from collections.abc import Mapping

from git_agent.errors import BadUsage
from git_agent.repo.git import as_bytes
from git_agent.repo.repository import Repository


def push_line(repo: Repository, variables: Mapping[str, str]) -> tuple[str, bytes]:
    """The remote, and the line that git would have given a pre-push hook."""
    try:
        remote = variables["PRE_COMMIT_REMOTE_NAME"]
        local, ref = variables["PRE_COMMIT_LOCAL_BRANCH"], variables["PRE_COMMIT_REMOTE_BRANCH"]
    except KeyError:
        cause = "pre-commit names no push here; it does so only when git push runs it"
        raise BadUsage(cause, "to check this branch: git agent verify") from None
    # TO_REF is unset when the push has a root commit, and FROM_REF may be a mere fork point.
    new = variables.get("PRE_COMMIT_TO_REF") or repo.commit(local)
    old = repo.find_commit(f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}")
    return remote, as_bytes(f"{local} {new} {ref} {old or '0' * len(new)}\n")
