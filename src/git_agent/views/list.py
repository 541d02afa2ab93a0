"""`git agent list`: print one line for each record."""

from collections.abc import Iterator

import click

from git_agent import style
from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console, Output
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.history.project import ProjectView
from git_agent.log.listing import kind_named, listing, states_named
from git_agent.log.row import Row
from git_agent.records.kinds import KINDS
from git_agent.rules import objection


@as_tool(
    "reads",
    "The latest records of one kind, oldest first, with how many there are in all.",
    cli_only=["revision"],
    tool_only=[click.Option(["--limit"], type=click.IntRange(1), default=50)],
    kind=ToolArgument(help="decisions, missions, milestones, runs and so on", required=True),
    states=ToolArgument("status", single=True),
)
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
    limit: int = 0,
) -> None:
    """List records, oldest first.

    KIND is decisions, missions, milestones, waitpoints, runs, handoffs or conversations. With
    none, all are listed but milestones, which their missions hold.
    """
    filed = [kind.name for kind in KINDS.values() if kind.has_own_file]
    kinds = [kind_named(kind)] if kind else filed
    wanted, tip = states_named(states, kinds), revision and console.repo.commit(revision)

    def read(output: Output, project: ProjectView) -> None:
        commit = tip or project.tip()
        output.warn_about(project.unrepaired(commit))
        rows, unreadable = listing(
            project, commit, kinds, wanted, mission, needs_json=output.wants_json
        )
        for row in unreadable:
            output.notice(row.problem, "warning")
        output.answer(
            lambda: [row.as_json() for row in rows],
            _lines(rows),
            paged=True,
            for_tool=lambda: {"total": len(rows), "records": list(map(_for_tool, rows[-limit:]))},
        )

    answer_from_cache(console, read, "list", kinds, sorted(wanted), mission, tip, limit)


def _for_tool(row: Row) -> dict[str, object]:
    objections = objection.as_json(row.objections) if row.objections else {}
    return {"id": row.id, **row.as_json(), **objections}


def _state(row: Row) -> str:
    """Return the state as a word of its own, which scripts cut out, and then its objections."""
    words = dict.fromkeys([row.shown_state, *(one.kind for one in row.objections)])
    state, *marks = map(style.state, words)
    return f"{state} ({', '.join(marks)})" if marks else state


def _lines(rows: list[Row]) -> Iterator[str]:
    yield from style.columns((row.id, _state(row), style.brief(row.headline, 100)) for row in rows)
