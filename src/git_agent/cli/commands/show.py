from collections.abc import Iterator
from datetime import UTC, datetime

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.shown import as_shown
from git_agent.records import lookup


@command("show")
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def main(console: Console, id: str, revision: str | None) -> None:
    """Show one record. Any unique beginning of an id will do."""
    project = console.project()
    tip = project.tip(revision)
    state = project.state(tip)
    console.warn_about(state.standing)
    id, record = lookup.find_any(state.legal, id)

    def lines() -> Iterator[str]:
        # --json needs none of this.
        from git_agent.cli.reading import reader
        from git_agent.render.page import page

        yield from page(project, tip, id, reader(console, None), datetime.now(UTC))

    console.answer(as_shown(record).as_json, lines(), paged=True)
