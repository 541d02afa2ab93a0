import re
from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.why import why
from git_agent.render.why import why_lines

# Compilers and editors add a column, or a last colon.
_FORMS = (r"(.+):([0-9]{1,9}):?", r"(.+):([0-9]{1,9}):[0-9]+:?")


@command("why")
@click.argument("place", metavar="PATH[:LINE]")
@click.option("--at", "revision", metavar="REV", help="Read the file and the records at a commit.")
def main(console: Console, place: str, revision: str | None) -> None:
    """Name the decisions and milestones behind a file or a line.

    Each is shown with whether it still stands.
    """
    repo, project = console.repo, console.project()
    typed, line = _path_and_line(place)
    if line == 0:
        raise click.UsageError("lines are counted from 1")
    console.read(project, revision)
    answer = why(project, repo.path_from_top(typed) if repo.work_tree else typed, line, revision)
    console.answer(answer.as_json, why_lines(answer))


def _path_and_line(place: str) -> tuple[str, int | None]:
    """A name may hold a colon, so the reading that names a file wins."""
    matches = filter(None, (re.fullmatch(form, place, re.S) for form in _FORMS))
    readings = [(place, None), *((found[1], int(found[2])) for found in matches)]
    return next((one for one in readings if Path(one[0]).exists()), readings[-1])
