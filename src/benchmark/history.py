"""Writing many commits at once."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmark.timing import run

_FIRST_SECOND = 1_700_000_000


class Commit(NamedTuple):
    message: str
    files: dict[str, str]

    def renamed(self, old: str, new: str) -> "Commit":
        files = {path.replace(old, new): t.replace(old, new) for path, t in self.files.items()}
        return Commit(self.message.replace(old, new), files)


def head_of(repo: Path) -> Commit:
    paths = run(repo, "git", "diff-tree", "-r", "--root", "--name-only", "--no-commit-id", "HEAD")
    files = {path: (repo / path).read_text() for path in paths.split()}
    return Commit(run(repo, "git", "log", "-1", "--format=%B") + "\n", files)


def create(repo: Path, commits: Iterable[Commit] = ()) -> None:
    repo.mkdir(parents=True)
    run(repo, "git", "init", "--initial-branch=main")
    if commits := list(commits):
        write_branch(repo, "refs/heads/main", commits)
        run(repo, "git", "reset", "--hard")


def write_branch(repo: Path, ref: str, commits: Iterable[Commit]) -> None:
    stream = b"".join(_command(ref, number, commit) for number, commit in enumerate(commits))
    run(repo, "git", "fast-import", "--quiet", input=stream)


def _command(ref: str, number: int, commit: Commit) -> bytes:
    header = f"commit {ref}\ncommitter A <a@example.com> {_FIRST_SECOND + number} +0000\n"
    files = (f"M 100644 inline {p}\n".encode() + _data(text) for p, text in commit.files.items())
    return b"".join([header.encode(), _data(commit.message), *files])


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%b\n" % (len(content), content)
