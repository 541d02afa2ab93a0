"""`git agent hook`: the commands that installed hook scripts call."""

import os
import sys
from pathlib import Path

import click

from git_agent.command.console import Console
from git_agent.command.declare import group
from git_agent.guard.protocol import CLIENTS
from git_agent.names import OWN_COMMIT_VARIABLE

_client_option = click.option(
    "--client", required=True, type=click.Choice(CLIENTS), help="Whose protocol to speak."
)


@group("hook")
def hook_group() -> None:
    """What the installed hook scripts call."""


@hook_group.command("commit-msg")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def commit_msg(console: Console, file: Path) -> None:
    """Judge the staged change, and write its trailers."""
    if os.environ.get(OWN_COMMIT_VARIABLE):
        return
    from git_agent.gates.commit_hook import complete

    complete(console.repo, file.absolute())


@hook_group.command("pre-push")
@click.argument("remote")
@click.argument("url", required=False)
def pre_push(console: Console, remote: str, url: str | None) -> None:
    """Judge a push before it leaves."""
    from git_agent.gates.push_hooks import before_push

    before_push(console.repo, remote, sys.stdin.buffer.read())


@hook_group.command("pre-commit-push")
def pre_commit_push(console: Console) -> None:
    """Judge a push that the pre-commit framework describes."""
    from git_agent.gates.push_hooks import before_push, push_line

    before_push(console.repo, *push_line(console.repo, os.environ))


@hook_group.command("pre-receive")
def pre_receive(console: Console) -> None:
    """Judge a push as it arrives."""
    from git_agent.gates.push_hooks import before_receive

    before_receive(console.repo, sys.stdin.buffer.read())


@hook_group.command("session-start")
@_client_option
def session_start(console: Console, client: str) -> None:
    """Give a coding agent's new session the text of resume."""
    from datetime import UTC, datetime

    from git_agent.git.actor import ACTOR_VARIABLE
    from git_agent.guard.protocol import start_context
    from git_agent.views.briefing import briefing_lines
    from git_agent.views.resume import resume

    actor = os.environ.get(ACTOR_VARIABLE) or f"agent:{client}"
    briefing = resume(console.project(), None, actor, datetime.now(UTC))
    print(start_context(client, click.unstyle("\n".join(briefing_lines(briefing)))))


@hook_group.command("pre-shell")
@_client_option
def pre_shell(console: Console, client: str) -> None:
    """Deny a guarded command that a coding agent is about to run."""
    from git_agent.guard import pre_shell

    pre_shell.main(client)
