import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.listing import as_shown
from git_agent.records import lookup
from git_agent.text import one_line


@command("show")
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def main(console: Console, id: str, revision: str | None) -> None:
    """Show one record. Any unique beginning of an id will do."""
    snapshot = console.read(console.project(), revision).actual
    _, record = lookup.find_any(snapshot, id)
    fields = as_shown(record).as_json()
    console.answer(fields, (f"{key}: {one_line(str(value))}" for key, value in fields.items()))
