"""Differences between two contents. No attribute, driver or setting has a say in them."""

from collections.abc import Iterator

from git_agent.repo.git import as_text


def patch_lines(old: bytes, new: bytes) -> Iterator[str]:
    """The hunks of a unified diff. Each line keeps whatever comes before its newline."""
    import pygit2  # 90 ms that no other read needs

    patch = pygit2.Patch.create_from(old, new, flag=pygit2.enums.DiffOption.FORCE_TEXT)
    for hunk in patch.hunks:
        yield f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
        for line in hunk.lines:
            if line.origin in " +-":
                yield line.origin + as_text(line.raw_content).removesuffix("\n")
            else:
                yield "\\ No newline at end of file"
