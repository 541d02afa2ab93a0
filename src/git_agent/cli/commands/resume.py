from datetime import UTC, datetime

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.reading import reader, reader_option
from git_agent.queries.resume import resume
from git_agent.render.briefing import briefing_lines


@command("resume")
@click.argument("mission", metavar="[M]", required=False)
@reader_option
def main(console: Console, mission: str | None, actor: str | None) -> None:
    """Print all that a new agent needs, in under 8,000 characters.

    With no M, the mission is the one that you are working on, or else the latest to move.
    """
    project = console.project()
    console.read(project)
    briefing = resume(project, mission, reader(console, actor), datetime.now(UTC))
    console.answer(briefing.as_json, briefing_lines(briefing))
