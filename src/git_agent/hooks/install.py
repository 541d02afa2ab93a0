"""Install and remove the hooks without disturbing anyone else's."""

from collections.abc import Sequence
from pathlib import Path

from git_agent.errors import Refused
from git_agent.git.repository import Repository
from git_agent.hooks import chain, redirect, script
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses, is_switched_off

__all__ = ["CLIENT", "SERVER", "install", "install_into", "place_in", "uninstall", "uninstall_from"]


def install(repo: Repository, names: Sequence[str]) -> list[str]:
    """Install the hooks, and return notices, such as that a hook is still not in force."""
    own, setting = repo.common_dir / "hooks", redirect.shared_setting(repo)

    def is_on(value: str) -> bool:
        return not is_switched_off(repo.git.directory / value)

    chains = not setting and _can_chain(own, names)
    redirected: list[Path | None] = [] if chains or (setting and not is_on(setting)) else [None]
    redirected += (file for file, value in redirect.worktree_settings(repo).items() if is_on(value))
    notices: list[str] = []
    if None in redirected:
        notices += (notice for name in names for notice in chain.uninstall(own, name))
    if redirected:
        notices += redirect.install(repo, names, redirected)
    elif chains:
        notices += redirect.uninstall(repo)
    if chains:
        notices += (notice for name in names for notice in chain.install(own, name))
    if failed := [status for status in hook_statuses(repo, names) if status.problem]:
        return [
            *notices,
            *(f"the {one.name} hook is not in force: {one.problem}" for one in failed),
        ]
    return [f"installed the {_listed(names)}", *notices]


def uninstall(repo: Repository, names: Sequence[str]) -> list[str]:
    own = repo.common_dir / "hooks"
    notices = [notice for name in names for notice in chain.uninstall(own, name)]
    notices += redirect.uninstall(repo)
    left = (one for one in hook_statuses(repo, names) if not one.problem)
    notices += (f"{one.path} still calls git agent; take that call out by hand" for one in left)
    return [f"uninstalled the {_listed(names)}", *notices]


def place_in(folder: Path) -> Path:
    """Return the push hook's path: a forge runs all of a `.d` folder, and git runs one name."""
    in_turn = folder / chain.NAME_IN_FOLDER
    return in_turn if folder.suffix == ".d" or in_turn.exists() else folder / "pre-receive"


def install_into(folder: Path) -> list[str]:
    """Install the push hook as one file in a folder of hooks."""
    path = place_in(folder)
    if path.exists() and not script.is_ours(path):
        raise Refused(f"{path} exists, and is another tool's hook", "rename it, and try again")
    script.write("pre-receive", path)
    return [f"installed the {_listed(SERVER)} as {path}"]


def uninstall_from(folder: Path) -> list[str]:
    path = place_in(folder)
    if script.is_ours(path):
        path.unlink()
    return [f"uninstalled the {_listed(SERVER)} from {folder}"]


def _can_chain(folder: Path, names: Sequence[str]) -> bool:
    """Tell whether we may write in the hooks folder.

    We may not if it is really elsewhere, or if other hooks are links to ours.
    """
    links = (entry for entry in folder.glob("*") if entry.is_symlink())
    is_shared = any(folder / link.readlink() in [folder / name for name in names] for link in links)
    return not folder.is_symlink() and not is_shared


def _listed(names: Sequence[str]) -> str:
    return f"{' and '.join(names)} {'hook' if len(names) == 1 else 'hooks'}"
