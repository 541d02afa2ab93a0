"""Repositories that take many commands to build, built once and then copied."""

import shutil

from support.repos import Repo

_BUILT = {}


def prepared(build, tmp_path):
    """A copy of the project, with no hooks, that `build` made."""
    if build not in _BUILT:
        original = Repo.create(tmp_path / "original")
        original.commit_file("README.md", "A project.\n", "docs: begin")
        original.agent("init", "--no-hooks")
        build(original)
        _BUILT[build] = original
    return Repo(shutil.copytree(_BUILT[build].path, tmp_path / "work", symlinks=True))
