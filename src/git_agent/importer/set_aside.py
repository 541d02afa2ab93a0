"""Move the imported files out of the way of the commit that keeps their content."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from git_agent.errors import Refused
from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.names import ROOT

_FOLDER = "agent-import"


@contextmanager
def set_aside(repo: Repository, paths: Collection[str], commit: str) -> Iterator[None]:
    """Keep the files in the git directory, and put them back unless the commit lands."""
    top, aside = repo.require_work_tree(), repo.git_dir / _FOLDER / commit
    staged = _staged_entries(repo, paths)
    try:
        for path in paths:
            _move(top / path, aside / path)
        if staged:
            index.unstage(repo, staged)
        yield
    except BaseException:
        if not _has_landed(repo, commit):
            for file in _files_in(aside):
                _move(aside / file, top / file)
            if staged:
                index.put_entries(repo, staged.values())
        raise
    finally:
        recover(repo)


def recover(repo: Repository) -> None:
    """Put back what an import that was killed had set aside."""
    top, folder = repo.require_work_tree(), repo.git_dir / _FOLDER
    if not folder.exists():
        return
    for aside in folder.iterdir():
        for path in () if _has_landed(repo, aside.name) else _files_in(aside):
            if (top / path).exists() and (top / path).read_bytes() != (aside / path).read_bytes():
                cause = f"an import that was cut short left your {path} at {aside / path}"
                raise Refused(cause, "move it back or delete it, and import again")
            _move(aside / path, top / path)
    shutil.rmtree(folder)


def _staged_entries(repo: Repository, paths: Collection[str]) -> dict[str, str]:
    """Return the index's rows for those of the paths where it differs from HEAD."""
    status = index.status(repo, ROOT, untracked="no")
    codes = {path: code for path, code in status.items() if path in paths}
    if thrice := [path for path, code in codes.items() if " " not in code]:
        cause = f"{thrice[0]} is staged and then edited, and only one version can be imported"
        raise Refused(cause, f"keep the edited one: git add {ROOT}")
    return {path: row for path, row in index.entries(repo, ROOT).items() if path in codes}


def _has_landed(repo: Repository, commit: str) -> bool:
    head = repo.head()
    return bool(head and repo.find_commit(commit) and repo.is_ancestor(commit, head))


def _files_in(folder: Path) -> list[Path]:
    return [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)
