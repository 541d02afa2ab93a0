from datetime import UTC, datetime

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.status import status
from git_agent.render.status import status_lines


@command("status")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def main(console: Console, revision: str | None) -> None:
    """Show each mission's progress, what waits for a verdict, and what enforces the gates."""
    project, now = console.project(), datetime.now(UTC)
    tip = project.tip(revision)
    state = project.state(tip)
    console.warn_about(state.standing)
    found = status(state.legal, project.auditor.authority_over(tip), now, None)
    console.answer(found.as_json, status_lines(found, now))
