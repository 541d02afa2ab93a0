from collections.abc import Iterator

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.log.listing import kind_named, listing, states_named
from git_agent.log.row import Row
from git_agent.records.lifecycle import LIFECYCLES


@operation("list")
@click.argument("kind", required=False)
@click.option("--status", "states", metavar="STATE", multiple=True, help="Only those in a state.")
@click.option("--mission", metavar="ID", help="Only those of a mission.")
@click.option("--at", "revision", metavar="REV", help="As they were at a commit.")
def list_command(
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
    filed = [one for one in LIFECYCLES if one != "milestone"]
    kinds = [kind_named(kind)] if kind else filed
    wanted, project = states_named(states, kinds), console.project()
    tip = project.tip(revision)
    console.warn_about(project.standing(tip))
    rows, unreadable = listing(project, tip, kinds, wanted, mission)
    for row in unreadable:
        console.notice(row.problem, "warning")
    console.answer(lambda: [row.as_json() for row in rows], _lines(rows), paged=True)


def _state(row: Row) -> str:
    return ", ".join(map(style.state, [row.state, *(one.kind for one in row.objections)]))


def _lines(rows: list[Row]) -> Iterator[str]:
    yield from style.columns((row.id, _state(row), style.brief(row.headline, 100)) for row in rows)
