"""`git agent waitpoint`: hold work up until a decision is made."""

from pathlib import Path

import click

from git_agent.command.console import Console
from git_agent.command.declare import as_tool, group
from git_agent.command.options import id_option, key_option, message_option
from git_agent.command.presenter import presenter
from git_agent.command.times import expires_option
from git_agent.command.writes import writes
from git_agent.decisions import waitpoints
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


@group("waitpoint")
def waitpoint_group() -> None:
    """Hold work up until a decision is made."""


@waitpoint_group.command()
@click.option("--decision", metavar="ID", required=True, help="The decision to wait for.")
@click.option("-m", "--reason", metavar="TEXT", help="Why. [default: the decision's question]")
@click.option("--mission", metavar="ID", help="The mission it holds. [default: the decision's]")
@click.option("--workflow", metavar="/NAME", help="The workflow that waits.")
@expires_option("When it lapses")
@id_option
@writes
def create(session: Session, decision: str, new_id: str | None, **details: str | None) -> Outcome:
    """Wait for a decision. Its verdict releases or blocks the waitpoint."""
    return waitpoints.create(session, decision, waitpoints.WaitpointOptions(id=new_id, **details))


@waitpoint_group.command()
@click.argument("id")
@message_option("The reason.")
@key_option
@writes
def cancel(
    session: Session, console: Console, id: str, message: str, key_file: Path | None
) -> Outcome:
    """Stop waiting. After a rejection, only someone who could have rejected may."""
    return waitpoints.cancel(session, id, message, key_file, presenter(console))


@as_tool("writes", "Close every waitpoint whose time is up.", cli_only=["id"])
@waitpoint_group.command()
@click.argument("id", required=False)
@writes
def expire(session: Session, id: str | None) -> Outcome:
    """Close a waitpoint whose time is up or, with no id, all of them."""
    return waitpoints.expire(session, id)
