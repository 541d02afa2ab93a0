from pathlib import Path

import click

from git_agent.actions import decisions
from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.cli import presenting, requesting, voting
from git_agent.cli.framework import group
from git_agent.cli.writing import key_option, message_option, writes


@group("decision")
def main() -> None:
    """Ask a person, and record the answer."""


for subcommand in (
    *(requesting.request, presenting.diff, voting.approve, voting.reject, voting.revise),
    *(voting.record, voting.revoke, requesting.refresh),
):
    main.add_command(subcommand)


@main.command()
@click.argument("id")
@click.option("--prompt", metavar="TEXT", help="The question, reworded.")
@click.option("--option", "options", metavar="TEXT", multiple=True, help="The new options.")
@writes
def reopen(session: Session, id: str, prompt: str | None, options: tuple[str, ...]) -> Outcome:
    """Ask again, after a request for revision."""
    return decisions.reopen(session, id, prompt, options)


@main.command()
@click.argument("id")
@message_option("The reason.")
@writes
def cancel(session: Session, id: str, message: str) -> Outcome:
    """Withdraw a question."""
    return decisions.cancel(session, id, message)


@main.command()
@click.argument("id")
@click.option("--by", metavar="ID", required=True, help="The decision that takes its place.")
@message_option("The reason.")
@key_option
@writes
def supersede(session: Session, id: str, by: str, message: str, key_file: Path | None) -> Outcome:
    """Replace a decision with a newer one."""
    return decisions.supersede(session, id, by, message, key_file, presenting.present)
