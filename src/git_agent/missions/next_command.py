"""`git agent next`: list the milestones that are ready, or claim and start the first."""

from collections.abc import Iterator
from datetime import UTC, datetime

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import fetch_all, fetch_option, reader_option
from git_agent.missions.claims import Claims
from git_agent.missions.ready import ReadyMilestone, ready_milestones
from git_agent.missions.team import Team

_REASONS_SHOWN = 10


@as_tool("publishes", cli_only=["fetch"])
@operation("next")
@click.argument("mission", metavar="[M]", required=False)
@click.option("--start", is_flag=True, help="Claim the first one on the board, and start it.")
@fetch_option
@reader_option
def next_command(
    console: Console, mission: str | None, start: bool, fetch: bool, actor: str | None
) -> int:
    """List the milestones that are ready for you, or start one.

    Those that another branch has claimed or started, or that are assigned to someone else, are
    left out. Starting publishes the claim. On the default branch, a detached HEAD or a branch
    whose work is finished, it also makes a branch for the milestone and switches to it.
    """
    code = fetch_all(console) if fetch else 0
    if start:
        from git_agent.command.writes import report
        from git_agent.missions.start_next import start_next

        report(console, start_next(console.session(actor), mission))
        return 0
    project = console.project()
    console.read(project)
    claims, tip = Claims(project), project.tip()
    reader, now = console.reader(actor), datetime.now(UTC)
    found = ready_milestones(Team(claims, tip), tip, reader, mission, now)
    free = [one for one in found if not one.taken]
    ready = [one.as_json() for one in free]
    taken = {one.id: one.taken for one in found if one.taken}
    console.answer(ready, _lines(free), for_tool=lambda: {"ready": ready, "taken": taken})
    reasons = [] if free else [f"{id} is {why}" for id, why in taken.items()][:_REASONS_SHOWN]
    for notice in () if console.wants_json else (*claims.losses(), *reasons):
        console.notice(notice)
    return code


def _lines(free: list[ReadyMilestone]) -> Iterator[str]:
    yield from style.columns((one.id, style.brief(one.milestone.title), _note(one)) for one in free)
    if free:
        yield f"{style.faint('next:')} {free[0].hint}"
    else:
        yield "No milestone is ready for you. What others have finished counts once you merge it."


def _note(one: ReadyMilestone) -> str:
    if one.milestone.status == "failed":
        return f"{style.state('failed')} before"
    if one.milestone.status == "in_progress":
        return "begun, and released"
    return "assigned to you" if one.milestone.owner else ""
