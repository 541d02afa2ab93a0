"""The options that many commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.command.declare import Callback, KeyOption

KEY_FILE = click.Path(dir_okay=False, path_type=Path)

actor_option = click.option(
    "--as", "actor", metavar="ACTOR", help="Who acts. [default: GIT_AGENT_ACTOR, else user.email]"
)
reader_option = click.option(
    "--as", "actor", metavar="ACTOR", help="Who asks. [default: GIT_AGENT_ACTOR, else user.email]"
)
id_option = click.option("--id", "new_id", metavar="ID", help="The new record's id.")
key_option = click.option(
    "--key",
    "key_file",
    cls=KeyOption,
    type=KEY_FILE,
    help="A private key, or its .pub if ssh-agent holds it. [default: agent.signingKey]",
)
sign_with_option = click.option(
    "--sign-with",
    "key_file",
    cls=KeyOption,
    type=KEY_FILE,
    help="An approver's key, to ask, approve and make the change in one commit.",
)
fetch_option = click.option("--fetch", is_flag=True, help="Fetch every remote first.")


def message_option(text: str, **options: Any) -> Callable[[Callback], Callback]:
    """Add -m, which is empty by default."""
    defaults: dict[str, Any] = options or {"default": ""}
    return click.option("-m", "--message", metavar="TEXT", help=text, **defaults)


def fetch_all(console: Console, *refspecs: str) -> int:
    """Carry out --fetch, and return the exit code. A remote that is down stops no other.

    The board's remote is also asked for the board, and for `refspecs`.
    """
    from git_agent.board.remote import fetch_with_board
    from git_agent.git import transfer

    code = 0
    for remote in console.repo.remotes():
        if console.is_interactive:
            console.notice(f"fetching {remote}")
        try:
            fetch_with_board(console.repo, remote, *refspecs)
        except transfer.Unreachable as error:
            console.notice(f"{error.cause}; its branches are as last fetched", "warning")
            code = error.exit_code
    return code
