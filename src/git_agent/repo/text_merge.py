"""Merging prose without conflicts."""

import tempfile
from pathlib import Path

from git_agent.repo.git import Git, as_bytes


def union(git: Git, base: str, ours: str, theirs: str) -> str:
    """A three-way merge that keeps the lines of both sides wherever they clash."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        for file, text in zip(files, (ours, base, theirs), strict=True):
            # git refuses a file with a NUL as binary.
            file.write_bytes(as_bytes(text.replace("\0", "\ufffd")))
        # The diff3 styles would keep twice the lines that both sides added alike.
        style = ("-c", "merge.conflictStyle=merge")
        merged = git.run(*style, "merge-file", "--union", "--stdout", *map(str, files))
    return f"{merged}\n"
