"""Write the report: one page that may run only its own script."""

import base64
import hashlib
from datetime import UTC, datetime
from pathlib import Path

import click
from markupsafe import Markup

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import CannotRun
from git_agent.text import counted, one_line
from git_agent.views.pages.environment import SHARED, asset, environment_for
from git_agent.views.report.overview import Overview, overview

_PACKAGE = "git_agent.views.report"


def html(overview: Overview) -> str:
    shown = {one.decision.id for one in overview.decisions}
    shown |= {one.standing.decision.id for one in overview.waiting}
    for progress in overview.missions:
        shown |= {progress.mission.id, *map(progress.id_of, progress.mission.milestones)}
    style = asset(SHARED, "style.css")
    script = asset(SHARED, "copy.js") + asset(_PACKAGE, "report.js")
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    environment = environment_for(_PACKAGE, lambda id: f"#{id}" if id in shown else None)
    return environment.get_template("report.html").render(
        **vars(overview), style=Markup(style), script=Markup(script), security_policy=Markup(policy)
    )


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


@operation("report")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.",
)
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def report_command(console: Console, output: Path, revision: str | None) -> None:
    """Write one HTML page of the whole project, which works offline."""

    project = console.project()
    found = overview(project, revision, datetime.now(UTC))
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
        "step": found.steps,
    }
    data = {"path": str(output), "commit": found.commit, "waiting": len(found.waiting)}
    contents = ", ".join(counted(number, noun) for noun, number in counts.items())
    console.answer(
        data | {f"{noun}s": number for noun, number in counts.items()},
        [f"Wrote {one_line(str(output))}: {contents}."],
    )
