"""Install our scripts in a folder of their own, when we may not write in the hooks folder.

A folder that core.hooksPath names may be tracked, shared by every repository, or rewritten by
husky at each `npm install`. So it stays as it is. An included file overrides the setting for this
repository, and each script of ours runs the hook that the overridden value leads to.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from git_agent.git import config
from git_agent.git.repository import Repository
from git_agent.hooks import script

FOLDER = "git-agent-hooks"
_CONFIG = f"{FOLDER}/ours.config"
_KEY = "core.hooksPath"

_ALWAYS_FORWARDED = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit"),
    *("prepare-commit-msg", "commit-msg", "post-commit", "pre-rebase", "post-checkout"),
    *("post-merge", "pre-push", "post-rewrite", "pre-auto-gc", "sendemail-validate"),
    *("pre-receive", "update", "post-receive", "post-update"),
)
# These fire hundreds of times in a rebase, or change what git does merely by being there.
_FORWARDED_IF_PRESENT = (
    *("reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)


def users_setting(repo: Repository) -> str | None:
    """Return core.hooksPath as it would be here without our setting."""
    return _last_of_theirs(config.paths(repo, _KEY))


def shared_setting(repo: Repository) -> str | None:
    """Return the user's core.hooksPath for the worktrees that have none of their own."""
    return _last_of_theirs(config.shared_paths(repo, _KEY))


def worktree_settings(repo: Repository) -> dict[Path, str]:
    """Return the core.hooksPath of each worktree that has its own, by the file that sets it."""
    values = {file: config.paths(repo, _KEY, file) for file in config.worktree_files(repo)}
    return {file: value for file in values if (value := _last_of_theirs(values[file]))}


def _last_of_theirs(values: Sequence[str]) -> str | None:
    theirs = [one for one in values if not _is_ours(one)]
    return (theirs[-1] or os.devnull) if theirs else None


def configured_folder(repo: Repository) -> Path:
    setting = users_setting(repo)
    return repo.git.directory / setting if setting else repo.common_dir / "hooks"


def unforwarded(repo: Repository) -> list[str]:
    """Return the user's hooks that were added after ours, and that nothing runs."""
    theirs, ours = configured_folder(repo), repo.common_dir / FOLDER
    present = (name for name in _FORWARDED_IF_PRESENT if script.is_runnable(theirs / name))
    return [name for name in present if not (ours / name).exists()]


def install(repo: Repository, names: Sequence[str], files: Sequence[Path | None]) -> Iterator[str]:
    """Override the setting in these configuration files. None is the repository's own."""
    folder = repo.common_dir / FOLDER
    for name in names:
        if (folder / name).exists() and not script.is_ours(folder / name):
            yield f"another tool's {name} hook is saved as {script.set_aside(folder / name)}"
        script.write(name, folder / name)
    for name in (*_ALWAYS_FORWARDED, *unforwarded(repo)):
        if not (folder / name).exists():
            script.write("forward", folder / name)
    _configure(repo, folder)
    for file in (None, *config.worktree_files(repo)):
        if file in files:
            _include(repo, file)
        else:
            config.drop_include(repo, _CONFIG, file)
    if users_setting(repo) or None in files:
        yield f"the hooks in {configured_folder(repo)} are untouched, and still run first"


def uninstall(repo: Repository) -> Iterator[str]:
    folder = repo.common_dir / FOLDER
    for settings in (None, *config.worktree_files(repo)):
        config.drop_include(repo, _CONFIG, settings)
    if not folder.is_dir():
        return
    for file in folder.iterdir():
        if file.stem in ("ours", "theirs") or script.is_ours(file):
            file.unlink()
    if any(folder.iterdir()):
        yield f"another tool has put hooks in {folder}, where they no longer run; install it again"
    else:
        folder.rmdir()


def _configure(repo: Repository, folder: Path) -> None:
    """Point core.hooksPath at our folder.

    Each NAME.config brings in NAME.value, for this repository and only where it is now.
    """

    def put(name: str, key: str, value: str) -> None:
        config.put(repo, key, value, folder / name)

    here = re.sub(r"[*?[\\]", r"\\\g<0>", str(repo.common_dir))
    for name, pattern in product(("ours", "theirs"), (here, f"{here}/worktrees/")):
        put(f"{name}.config", f"includeIf.gitdir:{pattern}.path", f"{name}.value")
    put("theirs.value", "core.hooksPath", users_setting(repo) or str(configured_folder(repo)))
    if repo.work_tree is None:
        # A server's hooks run in the repository, so this value survives a move.
        put("ours.config", "core.hooksPath", FOLDER)
    else:
        # Worktrees need an absolute path. After a move, the user's own value applies again.
        put("ours.value", "core.hooksPath", str(folder))


def _include(repo: Repository, file: Path | None) -> None:
    values = config.paths(repo, _KEY, file) if file else config.shared_paths(repo, _KEY)
    # The last value wins, and the user's may have been written below an earlier include.
    if not any(map(_is_ours, values[-1:])):
        config.drop_include(repo, _CONFIG, file)
        # `git worktree add` copies a worktree's file to another depth, so its path is absolute.
        config.add_include(repo, str(repo.common_dir / _CONFIG) if file else _CONFIG, file)


def _is_ours(value: str) -> bool:
    return Path(value).name == FOLDER
