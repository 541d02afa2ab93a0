from collections.abc import Iterator
from datetime import UTC, datetime

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.shown import as_shown
from git_agent.queries.standing import Standing
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.rules.objection import beside_a_record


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

    def as_json() -> dict[str, object]:
        if not isinstance(record, Decision):
            return as_shown(record).as_json()
        standing = Standing.at(project, tip, record, datetime.now(UTC))
        return record.as_json() | beside_a_record(standing.objections)

    def lines() -> Iterator[str]:
        # --json needs none of this.
        from git_agent.cli.reading import reader
        from git_agent.render.page import page

        yield from page(project, tip, id, reader(console, None), datetime.now(UTC))

    console.answer(as_json, lines(), paged=True)
