"""Move a checkout to another branch or a later commit. Git refuses to lose uncommitted work."""

from git_agent.git.repository import Repository

_CAREFULLY = ("--quiet", "--no-overwrite-ignore")


def to_new_branch(repo: Repository, name: str, start: str) -> None:
    repo.git.run("switch", *_CAREFULLY, "--no-track", "--create", name, start)


def fast_forward(repo: Repository, commit: str) -> None:
    repo.git.run("merge", *_CAREFULLY, "--ff-only", "--no-squash", "--no-autostash", commit)
