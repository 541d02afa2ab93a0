"""Read and change the index, and ask how git treats the files of the work tree."""

from collections.abc import Iterable

from git_agent.git.process import nul_terminated
from git_agent.git.repository import Repository


def status(repo: Repository, *paths: str, untracked: str = "") -> dict[str, str]:
    """Return the two-letter status of each changed path. This takes none of git's locks.

    `untracked` is a mode of `--untracked-files`, and the user's setting applies without one.
    """
    return _status(repo, *[f"--untracked-files={untracked}"] * bool(untracked), "--", *paths)


def is_as_committed(repo: Repository, path: str) -> bool:
    """Tell whether a file holds nothing that HEAD lacks, even if git ignores it."""
    return not _status(repo, "--untracked-files=all", "--ignored", "--", path)


def _status(repo: Repository, *args: str) -> dict[str, str]:
    rows = repo.git.run("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", *args)
    return {row[3:]: row[:2] for row in rows.split("\0") if row}


def tracked_files(repo: Repository) -> list[str]:
    top = str(repo.require_work_tree())
    return repo.git.run("ls-files", "-z", "--full-name", "--", top).split("\0")


def entries(repo: Repository, folder: str) -> dict[str, str]:
    """Return the index's row for each path in a folder, as `put_entries` takes it."""
    rows = repo.git.run("ls-files", "-sz", "--", folder).split("\0")
    return {row.partition("\t")[2]: row for row in rows if row}


def put_entries(repo: Repository, rows: Iterable[str]) -> None:
    repo.git.run("update-index", "-z", "--index-info", input=nul_terminated(rows))


def unstage(repo: Repository, paths: Iterable[str]) -> None:
    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    repo.git.run("reset", "--quiet", *listed, input=nul_terminated(paths))


def restore(repo: Repository, path: str) -> None:
    """Put HEAD's version of a file in the index and the work tree."""
    repo.git.run("restore", "--source=HEAD", "--staged", "--worktree", "--", path)


def staged_tree(repo: Repository) -> str:
    return repo.git.run("write-tree")


def ignore_rule(repo: Repository, path: str) -> str | None:
    """Return the rule by which git ignores a path, as `FILE:LINE:PATTERN`, or None."""
    check = ("--no-literal-pathspecs", "check-ignore", "--no-index")
    if repo.git.ask(*check, path) is None:  # With --verbose, a `!` pattern is a match too.
        return None
    return (repo.git.ask(*check, "--verbose", path) or "").partition("\t")[0]


def ignored_files(repo: Repository, folder: str) -> list[str]:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", folder)
    return repo.git.run(*listing).split("\0")


def attributes(repo: Repository, path: str, *names: str) -> list[str]:
    """Return the value of each named attribute for a path."""
    return repo.git.run("check-attr", "-z", *names, "--", path).split("\0")[2::3]
