"""Compare and merge two texts, whatever the user's settings and attributes say."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from git_agent.git.process import Git, GitFailed, as_bytes, as_text


def patch_lines(old: bytes, new: bytes) -> Iterator[str]:
    """Yield the lines of a unified diff's hunks. A carriage return stays in its line."""
    import pygit2  # 90 ms that no other read needs

    patch = pygit2.Patch.create_from(old, new, flag=pygit2.enums.DiffOption.FORCE_TEXT)
    for hunk in patch.hunks:
        yield f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
        for line in hunk.lines:
            if line.origin in " +-":
                yield line.origin + as_text(line.raw_content).removesuffix("\n")
            else:
                yield "\\ No newline at end of file"


def clean_merge(git: Git, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge three ways, and return None for a conflict or for binary content."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(content)
        try:
            git.run("-c", "merge.conflictStyle=merge", "merge-file", *map(str, files))
        except GitFailed:
            return None
        return files[0].read_bytes()


def union(git: Git, base: str, ours: str, theirs: str) -> str:
    """Merge three ways, and keep the lines of both sides where they conflict."""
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
