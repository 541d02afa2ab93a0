from collections.abc import Iterator

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries import listing
from git_agent.queries.listing import Row
from git_agent.records import lookup
from git_agent.records.kinds import KINDS
from git_agent.records.mission import Mission
from git_agent.render import style
from git_agent.text import clip, one_line


@command("list")
@click.argument("kind", required=False)
@click.option("--status", "states", metavar="STATE", multiple=True, help="Only those in a state.")
@click.option("--mission", metavar="ID", help="Only those of a mission.")
@click.option("--at", "revision", metavar="REV", help="As they were at a commit.")
def main(
    console: Console,
    kind: str | None,
    states: tuple[str, ...],
    mission: str | None,
    revision: str | None,
) -> None:
    """List records, oldest first.

    KIND is decisions, missions, milestones, waitpoints, runs, handoffs or conversations. With
    none, all are listed but milestones, which their missions hold.
    """
    kinds = [listing.kind_named(kind)] if kind else [one for one in KINDS if one != "milestone"]
    wanted = listing.states_named(states, kinds)
    state = console.read(console.project(), revision)
    snapshot = state.legal
    mission_id = lookup.find(snapshot, Mission, mission).id if mission else None
    rows = [row for one in kinds for row in listing.rows(snapshot, one, wanted, mission_id)]
    reported = {finding.path for finding in state.standing}
    for broken in listing.unreadable_files(snapshot, kinds):
        if broken.path not in reported:
            console.notice(f"{broken.path}:{broken.line} {broken.cause}", "warning")
    console.answer(lambda: [row.record.as_json() for row in rows], _lines(rows), paged=True)


def _lines(rows: list[Row]) -> Iterator[str]:
    yield from style.columns(
        (id, style.state(record.state), clip(one_line(record.headline), 100)) for id, record in rows
    )
