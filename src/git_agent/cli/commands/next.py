from collections.abc import Iterator
from datetime import UTC, datetime

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.reading import fetch_all, fetch_option, reader, reader_option
from git_agent.queries.ready import Candidate, candidates
from git_agent.render import style

_REASONS_SHOWN = 10


@command("next")
@click.argument("mission", metavar="[M]", required=False)
@fetch_option
@reader_option
def main(console: Console, mission: str | None, fetch: bool, actor: str | None) -> int:
    """List the milestones that are ready for you.

    Those assigned to someone else, or started in another worktree or branch, are left out.
    """
    code, project = fetch_all(console) if fetch else 0, console.project()
    console.read(project)
    found = candidates(project, project.tip(), reader(console, actor), mission, datetime.now(UTC))
    free = [one for one in found if not one.taken]
    console.answer(lambda: [one.as_json() for one in free], _lines(free))
    for one in () if free or console.wants_json else found[:_REASONS_SHOWN]:
        console.notice(f"{one.id} is {one.taken}")
    return code


def _lines(free: list[Candidate]) -> Iterator[str]:
    yield from style.columns((one.id, style.brief(one.milestone.title), _note(one)) for one in free)
    if free:
        yield f"{style.faint('next:')} {free[0].command}"
    else:
        yield "No milestone is ready for you. What others have finished counts once you merge it."


def _note(one: Candidate) -> str:
    if one.milestone.status == "failed":
        return f"{style.state('failed')} before"
    return "assigned to you" if one.milestone.owner else ""
