"""Showing an approver what they sign."""

import sys
from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.writing import current_console
from git_agent.errors import Refused
from git_agent.queries.exhibit import Exhibitor
from git_agent.queries.signing_sheet import Sheet
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.render.signing_sheet import exhibit_lines, sheet_lines
from git_agent.rules.tally import Tally

sign_with_option = click.option(
    "--sign-with",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="An approver's key, to ask, approve and make the change in one commit.",
)


def present(sheet: Sheet) -> None:
    current_console().say(*sheet_lines(sheet))
    if sys.stdin.isatty() and sys.stderr.isatty():
        # click.confirm would write to stdout, which may be the verdict or JSON.
        click.echo("Sign this? [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refused("nothing was signed")


@command("diff")
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="The branch that asks. [default: HEAD]")
@click.option("--for", "reader", metavar="NAME", help="Only what this approver has not approved.")
def diff(console: Console, id: str, revision: str | None, reader: str | None) -> None:
    """Show a question and its diff as an approver will see them."""
    project = console.project()
    snapshot = console.read(project, revision).legal
    authority = project.auditor.authority_over(project.tip(revision))
    tally = Tally(lookup.find(snapshot, Decision, id), snapshot, authority.policy)
    exhibit = Exhibitor(console.repo, tally, reader, authority.trunk).exhibit()
    data = {"question": tally.question.as_json(), **exhibit.as_json()}
    console.answer(data, exhibit_lines(tally.question, exhibit), paged=True)
