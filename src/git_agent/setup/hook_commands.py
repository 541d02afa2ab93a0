"""`git agent hooks`: install, remove and check the hooks."""

from collections.abc import Sequence
from pathlib import Path

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import Callback, group
from git_agent.errors import BadUsage, CannotRun, Refused
from git_agent.git import config
from git_agent.hooks import install, redirect
from git_agent.hooks.status import CLIENT, SERVER, HookStatus, hook_statuses, status_at
from git_agent.text import command, one_line


def _place_options(callback: Callback) -> Callback:
    server = click.option("--server", is_flag=True, help="The push hook, in a bare repository.")
    into = click.option(
        "--into",
        metavar="FOLDER",
        type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
        help="With --server, a forge's pre-receive.d, or a template's or a shared hooks folder.",
    )
    return server(into(callback))


@group("hooks")
def hooks_group() -> None:
    """Install the hooks that refuse illegal changes."""


@hooks_group.command("install")
@_place_options
def install_command(console: Console, server: bool, into: Path | None) -> None:
    """Install the hooks. Any that are there keep running."""
    names = _names(console, "install", server, into)
    notices = install.install_into(into) if into else install.install(console.repo, names)
    statuses = _statuses(console, names, into)
    if failed := next((one for one in statuses if one.problem), None):
        raise CannotRun(
            f"git will not run {failed.path}: {failed.problem}",
            "see who sets the hooks folder: git config --show-origin --get-all core.hooksPath",
            "to turn hooks on in this repository alone: git config core.hooksPath "
            + ("hooks" if server else ".git/hooks"),
        )
    _report(console, statuses, notices)


@hooks_group.command()
@_place_options
def uninstall(console: Console, server: bool, into: Path | None) -> None:
    """Remove the hooks, and put back any that were there."""
    names = _names(console, "uninstall", server, into)
    notices = install.uninstall_from(into) if into else install.uninstall(console.repo, names)
    _report(console, _statuses(console, names, into), notices)


@hooks_group.command()
@_place_options
def status(console: Console, server: bool, into: Path | None) -> int:
    """Say which hooks git really runs. Exits with 1 if one is not in force."""
    server = server or (not into and console.repo.is_bare)
    statuses = _statuses(console, _names(console, "status", server, into), into)
    if not into and config.hooks_folder(console.repo).name == redirect.FOLDER:
        folder, problem = redirect.configured_folder(console.repo), "added after ours, so not run"
        late = redirect.unforwarded(console.repo)
        statuses += (HookStatus(name, folder / name, problem) for name in late)
    rows = [
        (one.name, one_line(one.problem or "in force"), one_line(str(one.path))) for one in statuses
    ]
    console.answer({"hooks": [one.as_json() for one in statuses]}, style.columns(rows))
    is_whole = not any(one.problem for one in statuses)
    if not is_whole and not console.wants_json:
        options = [*(["--server"] if server else []), *(["--into", str(into)] if into else [])]
        console.notice(command("hooks", "install", *options), "hint")
    return 0 if is_whole else Refused.exit_code


def _names(console: Console, verb: str, server: bool, into: Path | None) -> Sequence[str]:
    """Return the hooks that are meant. Refuse if this repository is not the place for them."""
    if into and not server:
        raise BadUsage("--into is for the push hook", "add --server")
    if into:
        return SERVER
    if (
        server
        and not console.repo.is_bare
        and not console.repo.setting("receive.denyCurrentBranch")
    ):
        cause = "--server is for the bare repository that people push to, and this is a clone"
        there = f"on the server: git -C PROJECT.git agent hooks {verb} --server"
        raise Refused(cause, there, f"for this clone: git agent hooks {verb}")
    if not server and console.repo.is_bare:
        cause = "nobody commits in a bare repository, so it needs only the push hook"
        raise Refused(cause, f"git agent hooks {verb} --server")
    if server and {"@hashed", "@cluster"} & {*console.repo.common_dir.parts}:
        way = f"git agent hooks {verb} --server --into custom_hooks/pre-receive.d"
        raise Refused("this repository is GitLab's, which never runs its hooks folder", way)
    if not server:
        console.repo.require_work_tree()
    return SERVER if server else CLIENT


def _statuses(console: Console, names: Sequence[str], into: Path | None) -> list[HookStatus]:
    if into:
        return [status_at(name, install.place_in(into)) for name in names]
    return hook_statuses(console.repo, names)


def _report(console: Console, statuses: list[HookStatus], notices: list[str]) -> None:
    data = {"hooks": [one.as_json() for one in statuses], "notices": notices}
    console.answer(data, map(one_line, notices))
