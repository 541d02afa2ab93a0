"""Look refs up by their full names, here and on a remote."""

from collections.abc import Sequence

from git_agent.git.repository import Repository


def is_valid_name(repo: Repository, ref: str) -> bool:
    return repo.git.ask("check-ref-format", ref) is not None


def symbolic_target(repo: Repository, ref: str) -> str | None:
    return repo.git.ask("symbolic-ref", "--quiet", ref)


def upstream(repo: Repository, ref: str) -> str:
    """Return the ref that a branch tracks, or an empty string."""
    return repo.git.run("for-each-ref", "--format=%(upstream)", ref)


def move_ref(repo: Repository, ref: str, old: str | None, new: str | None, reason: str) -> None:
    """Make, move or delete a ref, or fail if it is not at `old`."""
    change = (ref, new) if new else ("-d", ref)
    repo.git.run("update-ref", "-m", reason, *change, old or "")


def set_ref(repo: Repository, ref: str, new: str, reason: str) -> None:
    repo.git.run("update-ref", "-m", reason, ref, new)


def tips_with_head(repo: Repository, refs: Sequence[str]) -> dict[str, str]:
    """Return the objects of HEAD and of those of the refs that exist, from one process."""
    rows = repo.git.ask("show-ref", "--head", "--", *refs) or ""
    return {ref: oid for oid, _, ref in (row.partition(" ") for row in rows.split("\n"))}


def tip_on_remote(repo: Repository, remote: str, ref: str) -> str | None:
    rows = (row.partition("\t") for row in repo.git.run("ls-remote", "--", remote, ref).split("\n"))
    return next((oid for oid, _, name in rows if name == ref), None)


def nearest_tag(repo: Repository, commit: str, names: Sequence[str]) -> str | None:
    """Return the one of these tags that comes last in a commit's history. Each must be in it."""
    matching = (f"--match={name}" for name in names)
    return repo.git.run("describe", "--tags", "--abbrev=0", *matching, commit) if names else None
