"""Find out which of our hooks git really runs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from git_agent.git import config
from git_agent.git.repository import Repository
from git_agent.hooks import chain, redirect, script

CLIENT = ("commit-msg", "pre-push")
SERVER = ("pre-receive",)


class HookStatus(NamedTuple):
    name: str
    path: Path
    problem: str | None
    """Why git does not run our check there. None if it does."""

    def as_json(self) -> dict[str, object]:
        where = {"name": self.name, "path": str(self.path)}
        return {**where, "in_force": self.problem is None, "problem": self.problem}


def hook_statuses(repo: Repository, names: Sequence[str] = CLIENT) -> list[HookStatus]:
    """Return the status of each hook, from one git process."""
    folder = config.hooks_folder(repo)
    return [_status(repo, folder, name) for name in names]


def lapsed(repo: Repository) -> list[HookStatus]:
    """Return the hooks that were installed here and that git no longer runs, unless all are off."""
    if repo.work_tree is None:
        return []
    folders = (repo.common_dir / "hooks", repo.common_dir / redirect.FOLDER)
    scripts = (file for folder in folders for name in CLIENT for file in folder.glob(f"{name}*"))
    if not any(map(script.is_ours, scripts)):
        return []
    problems = (status for status in hook_statuses(repo) if status.problem)
    return [status for status in problems if not is_switched_off(status.path.parent)]


def status_at(name: str, path: Path) -> HookStatus:
    if not script.is_ours(path):
        problem = "another hook is in its place" if path.exists() else "not installed"
    elif not script.is_runnable(path):
        problem = "not executable"
    elif lost := script.lost_installation(path):
        problem = f"installed for {lost}, which is gone"
    else:
        problem = None
    return HookStatus(name, path, problem)


def is_switched_off(folder: Path) -> bool:
    """Tell whether all hooks are turned off, as by `core.hooksPath=/dev/null`."""
    return folder.exists() and not folder.is_dir()


def _status(repo: Repository, folder: Path, name: str) -> HookStatus:
    hook = folder / name
    if is_switched_off(folder):
        value = folder if repo.setting("core.hooksPath") != "" else "empty"
        return HookStatus(name, hook, f"core.hooksPath is {value}, which turns every hook off")
    if hook.exists() and not script.is_runnable(hook):
        return HookStatus(name, hook, "not executable")
    if chain.is_pre_commits(hook) and _pre_commit_lists(repo, name):
        return HookStatus(name, hook, None)
    place = chain.slot(folder, name)
    if not script.is_ours(place) and script.is_ours(chain.slot(repo.common_dir / "hooks", name)):
        return HookStatus(name, place, "core.hooksPath now names another folder")
    return status_at(name, place)


def _pre_commit_lists(repo: Repository, name: str) -> bool:
    config = script.head(repo.git.directory / ".pre-commit-config.yaml")
    return re.search(rf"^[^#\n]*\bid:\s*[\"']?git-agent-{name}\b", config, re.M) is not None
