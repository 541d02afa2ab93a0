"""Options of the commands that read on someone's behalf."""

import sys

import click

from git_agent.cli.console import Console
from git_agent.errors import CannotRun
from git_agent.repo.actor import actor_in

reader_option = click.option(
    "--as", "actor", metavar="ACTOR", help="Who asks. [default: GIT_AGENT_ACTOR, else user.email]"
)
fetch_option = click.option("--fetch", is_flag=True, help="Fetch every remote first.")


def reader(console: Console, named: str | None) -> str | None:
    """A read goes on where nothing says who is asking."""
    try:
        return actor_in(console.repo, named)
    except CannotRun:
        return None


def fetch_all(console: Console) -> int:
    """The exit code to end with. One remote that is down does not hide the others' news."""
    from git_agent.repo import transfer

    code = 0
    for remote in console.repo.remotes():
        if sys.stderr.isatty():
            console.notice(f"fetching {remote}")
        try:
            transfer.fetch(console.repo, remote)
        except transfer.Unreachable as error:
            console.notice(f"{error.cause}; its branches are as last fetched", "warning")
            code = error.exit_code
    return code
