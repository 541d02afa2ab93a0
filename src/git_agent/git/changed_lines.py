"""Find the lines that a forge shows as changed in each file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from git_agent.git.process import Git, GitFailed, as_text

_DIFF = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=none")
_BLOBS = re.compile(rb"index ([0-9a-f]+)\.\.([0-9a-f]+)")
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


class Span(NamedTuple):
    first: int
    last: int


class ChangedFile(NamedTuple):
    path: str
    """Its name afterwards."""
    spans: list[Span]
    """Empty for a binary file, and for a change of name or mode alone."""


def changed_files(git: Git, before: str, after: str) -> dict[str, ChangedFile]:
    """Return the changed files by path: a renamed one under both names, and no deleted one."""
    spans = _spans_by_blobs(git, before, after)
    files: dict[str, ChangedFile] = {}
    for names, blobs in _entries(git, before, after):
        files |= dict.fromkeys(names, ChangedFile(names[-1], spans.get(blobs, [])))
    return files


def _entries(git: Git, before: str, after: str) -> Iterator[tuple[list[str], tuple[str, str]]]:
    fields = map(as_text, git.fields(*_DIFF, "-z", before, after))
    for field in fields:
        _, _, old, new, status = field.split()
        names = [next(fields) for _ in range(2 if status.startswith("R") else 1)]
        if status != "D":
            yield names, (old, new)


def _spans_by_blobs(git: Git, before: str, after: str) -> dict[tuple[str, str], list[Span]]:
    """Return the changed lines by old and new blob id, since a patch quotes its paths."""
    options = ("--unified=0", "--full-index", "--irreversible-delete", "--no-textconv")
    found: dict[tuple[str, str], list[Span]] = {}
    spans: list[Span] = []
    with git.start(*_DIFF, *options, before, after) as process:
        assert process.stdout and process.stderr
        for line in process.stdout:
            if blobs := _BLOBS.match(line):
                spans = found[blobs[1].decode(), blobs[2].decode()] = []
            elif hunk := _HUNK.match(line):
                # Removed lines are shown at the line before the gap.
                first, length = max(int(hunk[1]), 1), max(int(hunk[2] or 1), 1)
                spans.append(Span(first, first + length - 1))
        if process.wait():
            raise GitFailed(_DIFF, process.stderr.read())
    return found
