"""Read from history when a file or a line was written, and by which commit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from git_agent.errors import Refused
from git_agent.git.process import Git, GitFailed, as_text
from git_agent.git.repository import Repository

# The folder may be a repository with a configuration of its own, which can name programs.
_TIMES = (
    *("-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "log", "--no-show-signature"),
    *("--no-renames", "--relative", "--name-only", "-z", "--format=/%at", "--", "."),
)


class Edit(NamedTuple):
    commit: str
    path: str
    """The file's name in that commit."""
    before: str
    after: str
    """Blob ids, all zeros for no file."""
    is_new_name: bool


def edits(git: Git, tip: str, path: str) -> Iterator[Edit]:
    """Yield the edits of a file, newest first, following renames."""
    plain = ("--no-show-signature", "--no-abbrev", "--no-color", "--root", "--format=%H")
    options = ("--follow", "--topo-order", "--raw", "-z", *plain)
    fields, commit = map(as_text, git.fields("log", *options, tip, "--", path)), ""
    for field in map(str.strip, fields):
        if field.startswith(":"):
            _, _, before, after, status = field.split()
            names = [next(fields) for _ in range(2 if status[0] in "RC" else 1)]
            yield Edit(commit, names[-1], before, after, status[0] in "ARC")
            if status[0] == "C":
                return  # --follow would go on into the history of the file that was copied.
        else:
            commit = field


def author_of_line(
    git: Git, tip: str | None, path: str, line: int, ignored: Iterable[str] = ()
) -> str | None:
    """Return the commit that wrote a line, or None if it is not committed.

    With no tip, the line is read from the work tree.
    """
    blame = ("blame", "--porcelain", f"-L{line},{line}", "--ignore-revs-file=/dev/stdin")
    try:
        blamed = git.run(*blame, *filter(None, [tip]), "--", path, input="\n".join(ignored))
    except GitFailed as failure:
        cause = failure.stderr.removeprefix("fatal: ")
        raise Refused(cause, "name a line that the file has, or leave the line out") from None
    commit = blamed.partition(" ")[0]
    return commit if commit.strip("0") else None


def additions(git: Git, tip: str, folder: str) -> Iterator[list[str]]:
    """Yield the files that each commit added to a folder, children before their parents."""
    plain = ("--no-show-signature", "--no-renames", "--no-follow", "--root", "--format=/")
    options = ("--topo-order", "--diff-filter=A", "--name-only", "-z", *plain)
    fields = (as_text(one).strip() for one in git.fields("log", *options, tip, "--", folder))
    yield from (list(paths) for is_mark, paths in groupby(fields, "/".__eq__) if not is_mark)


def folders(git: Git, commit: str) -> list[str]:
    return git.run("ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", commit).split("\0")


def commit_times(git: Git) -> dict[str, list[int]]:
    """Return the commit times of each file in the folder where git runs.

    A shallow clone gives none, since it would date every file to its one commit.
    """
    seconds: dict[str, list[int]] = defaultdict(list)
    with suppress(GitFailed):
        if git.run("rev-parse", "--is-shallow-repository") == "false":
            time = 0
            for word in git.run(*_TIMES).split("\0"):
                if word.startswith("/"):
                    time = int(word[1:] or 0)
                else:
                    seconds[word.removeprefix("\n")].append(time)
    return seconds


_FILE = ".git-blame-ignore-revs"
_ID = re.compile(r"^\s*([0-9a-f]+)\s*(?:#.*)?$", re.M)


def ignored_revisions(repo: Repository, tip: str) -> set[str]:
    """Return the full ids in the tip's file. Git would die on a line that is anything else."""
    file = repo.snapshot(tip).tree.file(_FILE)
    blobs = repo.store.blobs([file.oid]) if file and file.is_regular else ()
    texts = (data.decode("utf-8-sig", "replace") for _, data in blobs if isinstance(data, bytes))
    return {id for text in texts for id in _ID.findall(text.lower()) if len(id) == len(tip)}
