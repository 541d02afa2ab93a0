from datetime import UTC, datetime
from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.errors import CannotRun
from git_agent.queries.overview import overview
from git_agent.text import counted, one_line


@command("report")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.",
)
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def main(console: Console, output: Path, revision: str | None) -> None:
    """Write one HTML page of the whole project, which works offline."""
    from git_agent.render.report.document import html  # so that `git agent -h` loads no jinja2

    project = console.project()
    found = overview(project, project.tip(revision), datetime.now(UTC))
    console.warn_about(found.illegal)
    page = html(found)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page, encoding="utf-8")
    except OSError as error:
        raise CannotRun(
            f"cannot write {output}: {error.strerror}", "give another -o FILE"
        ) from None
    counts = {
        "decision": len(found.decisions) + len(found.waiting),
        "mission": len(found.missions),
        "step": len(found.timeline),
    }
    data = {"path": str(output), "commit": found.commit, "waiting": len(found.waiting)}
    contents = ", ".join(counted(number, noun) for noun, number in counts.items())
    console.answer(
        data | {f"{noun}s": number for noun, number in counts.items()},
        [f"Wrote {one_line(str(output))}: {contents}."],
    )
