"""The commits that wrote a file, and the one that wrote a line."""

from collections.abc import Iterator
from typing import NamedTuple

from git_agent.errors import Refused
from git_agent.git.process import Git, GitFailed, as_text


class Edit(NamedTuple):
    commit: str
    path: str
    """The file's name in that commit."""
    before: str
    after: str
    """Blob ids, all zeros for no file."""
    is_new_name: bool


def edits(git: Git, tip: str, path: str) -> Iterator[Edit]:
    """Newest first, and through renames."""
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


def author_of_line(git: Git, tip: str | None, path: str, line: int) -> str | None:
    """With no tip the line is the work tree's, and None says that it is not committed."""
    try:
        blamed = git.run(
            "blame", "--porcelain", f"-L{line},{line}", *filter(None, [tip]), "--", path
        )
    except GitFailed as failure:
        cause = failure.stderr.removeprefix("fatal: ")
        raise Refused(cause, "name a line that the file has, or leave the line out") from None
    commit = blamed.partition(" ")[0]
    return commit if commit.strip("0") else None
