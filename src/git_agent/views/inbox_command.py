"""`git agent inbox`: print what waits for a person."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.options import fetch_all, fetch_option, key_option, reader_option
from git_agent.command.times import Seconds
from git_agent.errors import BadUsage
from git_agent.git.actor import running_agent
from git_agent.git.default_branch import remote_of
from git_agent.names import KEY_SETTING

if TYPE_CHECKING:
    from git_agent.views.inbox_page import Reader

_WATCH_SECONDS = 15


@operation("inbox")
@fetch_option
@click.option("--all", "everyone", is_flag=True, help="Also those that are not for you to answer.")
@click.option("-i", "--interactive", is_flag=True, help="Show each, and answer it with one key.")
@key_option
@click.option("--watch", is_flag=True, help="Keep fetching, and tell you of each new one once.")
@click.option(
    "--interval", type=Seconds(), help=f"How often --watch fetches. [default: {_WATCH_SECONDS}]"
)
@reader_option
def inbox_command(
    console: Console,
    fetch: bool,
    everyone: bool,
    interactive: bool,
    key_file: Path | None,
    watch: bool,
    interval: float | None,
    actor: str | None,
) -> int:
    """List the questions and reviews that wait for you on any branch, oldest first.

    It reads the board, and every worktree, local and remote branch, and pull or merge request.
    With --fetch, it fetches the requests too, so a fork's questions are found.

    --watch also sends each new one to the Apprise URLs in your git setting agent.notify.
    """
    if interactive and (watch or console.wants_json or not console.is_interactive):
        ways = "use approve, reject, decision answer or decision comment instead"
        raise BadUsage("inbox -i needs a terminal, and takes no --watch or --json", ways)
    if interval is not None and not (watch and interval):
        raise click.UsageError("--interval goes with --watch, and is more than 0")

    def reader() -> "Reader":
        from git_agent.views.inbox_page import Reader

        return Reader(console, actor, key_file, everyone, fetch)

    if watch:
        reader().watch(interval or _WATCH_SECONDS)
    code = _fetch(console) if fetch else 0
    if interactive:
        reader().walk()
    else:
        who = actor, console.reader(actor), running_agent(), _key_versions(console, key_file)
        answer_from_cache(
            console, lambda *given: reader().answer(*given), "inbox", everyone, fetch, who
        )
    return code


def _fetch(console: Console) -> int:
    from git_agent.board.remote import all_branches
    from git_agent.git.tips import REQUEST_REFSPECS

    return fetch_all(console, all_branches(remote_of(console.repo)), *REQUEST_REFSPECS)


def _key_versions(console: Console, key_file: Path | None) -> list[object]:
    """Return what tells one version of the reader's key, and of its public half, from another."""
    if not (key := key_file or console.repo.setting(KEY_SETTING)):
        return []
    versions: list[object] = [key]
    for path in (key, f"{key}.pub"):
        with suppress(OSError, RuntimeError):
            status = Path(path).expanduser().stat()
            versions.append((status.st_ino, status.st_ctime_ns))
    return versions
