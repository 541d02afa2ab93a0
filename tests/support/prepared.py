"""Build a fixture's repositories once, and give each later test a copy."""

import dataclasses
import functools
import inspect
import os
import shutil
import stat
from pathlib import Path

from support.process import HOOK_PYTHON, run_program
from support.repos import Repo

_BUILT = {}
"""By recipe: the folder that it was built in, the files that it left, and what it returned."""
_latest = None, (), {}
"""The folder that was last built in or copied to, its recipe so far, and its files."""


def built_once(fixture):
    """Decorate a fixture that does nothing but write below `tmp_path`, and takes no parameter.

    It may return a Repo or a dataclass of them. It runs afresh after a fixture that is not
    decorated has written there.
    """
    own = inspect.signature(fixture).parameters

    @functools.wraps(fixture)
    def wrapper(**arguments):
        build = functools.partial(fixture, **{name: arguments[name] for name in own})
        return _build_or_copy(fixture, build, arguments["tmp_path"])

    names = dict.fromkeys([*own, "tmp_path"])
    wrapper.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    )
    return wrapper


def prepared(build, tmp_path):
    """Return a project with no hooks, as the function `build` leaves it."""

    def project():
        repo = Repo.create(tmp_path / "work")
        repo.commit_file("README.md", "A project.\n", "docs: begin")
        repo.agent("init", "--no-hooks")
        build(repo)
        return repo

    return _build_or_copy(build, project, tmp_path)


def _build_or_copy(name, build, folder):
    global _latest
    _, steps, expected = _latest if _latest[0] == folder else (folder, (), {})
    if (present := _read(folder)) != expected:
        return build()
    recipe = (*steps, (name, _surroundings()))
    if recipe in _BUILT:
        original, files, result = _BUILT[recipe]
        _write(folder, present, files, original)
        result = _moved(result, original, folder)
        _latest = folder, recipe, _read(folder)
    else:
        result = build()
        _latest = folder, recipe, _read(folder)
        _BUILT[recipe] = folder, _latest[2], _moved(result, folder, folder)
    return result


def _surroundings():
    """Return what else decides how a build turns out."""
    varying = ("HOME", "PYTEST_CURRENT_TEST")
    environment = frozenset(item for item in os.environ.items() if item[0] not in varying)
    return environment, (Path.home() / ".gitconfig").read_bytes(), HOOK_PYTHON.get("program")


def _read(folder):
    """Return each path's mode and bytes, parents first. Only a plain file has bytes."""
    files, folders = {}, [(os.fspath(folder), "")]
    for path, prefix in folders:
        for entry in os.scandir(path):
            name, mode = prefix + entry.name, entry.stat(follow_symlinks=False).st_mode
            if stat.S_ISDIR(mode):
                folders.append((entry.path, f"{name}/"))
            files[name] = mode, Path(entry.path).read_bytes() if stat.S_ISREG(mode) else None
    return files


def _write(folder, present, files, original):
    for name in present.keys() - files.keys():
        if present[name][1] is None:
            shutil.rmtree(folder / name, ignore_errors=True)
        else:
            (folder / name).unlink(missing_ok=True)
    for name, (mode, content) in files.items():
        if present.get(name) == (mode, content):
            continue
        path = folder / name
        if content is None:
            assert stat.S_ISDIR(mode), f"only files and folders are copied: {name}"
            path.mkdir()
            continue
        # Git names remotes and worktrees by their absolute paths.
        if path.name in ("config", "gitdir", ".git"):
            content = content.replace(os.fsencode(original), os.fsencode(folder))
        path.write_bytes(content)
        path.chmod(mode)
    for index in folder.glob("*/.git/index"):  # It holds the original files' inodes and times.
        run_program(["git", "update-index", "-q", "--refresh"], index.parents[1])


def _moved(value, original, folder):
    if isinstance(value, Path) and value.is_relative_to(original):
        return folder / value.relative_to(original)
    if dataclasses.is_dataclass(value):
        fields = {name: _moved(one, original, folder) for name, one in vars(value).items()}
        return dataclasses.replace(value, **fields)
    return value
