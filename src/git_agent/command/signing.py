"""Showing an approver what they sign."""

from pathlib import Path

import click

from git_agent.command import terminal
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.options import current_console
from git_agent.errors import Refused
from git_agent.history import ids
from git_agent.records.decision import Decision
from git_agent.rules.tally import Tally
from git_agent.text import listed
from git_agent.write.exhibit import ExhibitBuilder
from git_agent.write.sheet import (
    AttestationSheet,
    Sheet,
    attestation_lines,
    exhibit_lines,
    sheet_lines,
)

sign_with_option = click.option(
    "--sign-with",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="An approver's key, to ask, approve and make the change in one commit.",
)


def present(sheet: Sheet | AttestationSheet, *, allows_unseen: bool = False) -> None:
    """Show the sheet, and raise unless the approver agrees to sign it."""
    if isinstance(sheet, Sheet):
        lines, unseen = sheet_lines(sheet), [] if allows_unseen else sheet.exhibit.unseen
    else:
        lines, unseen = attestation_lines(sheet), []
    current_console().say(*lines)
    if terminal.is_interactive():
        questions = ["Sign this?", *["Also approve what is NOT SHOWN?"] * bool(unseen)]
        if not all(map(terminal.confirm, questions)):
            raise Refused("nothing was signed")
    elif unseen:
        raise Refused(
            f"nothing was signed, because the sheet cannot show {listed(unseen)}",
            "check it another way (git cat-file blob OID prints a file), then add --allow-unseen",
        )


@operation("diff")
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="The branch that asks. [default: HEAD]")
@click.option("--for", "reader", metavar="NAME", help="Only what this approver has not approved.")
def diff(console: Console, id: str, revision: str | None, reader: str | None) -> None:
    """Show a question and its diff as an approver will see them."""
    project = console.project()
    snapshot = console.read(project, revision).legal
    authority = project.auditor.authority_over(project.tip(revision))
    tally = Tally(ids.find(console.repo, snapshot, Decision, id), snapshot, authority.policy)
    exhibit = ExhibitBuilder(console.repo, tally, reader, authority.trunk).exhibit()
    data = {"question": tally.question.as_json(), **exhibit.as_json()}
    console.answer(data, exhibit_lines(tally.question, exhibit), paged=True)
