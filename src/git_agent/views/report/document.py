"""Filling the templates. Users' text is escaped, and the page may run only its own script."""

import base64
import hashlib
import re
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from pathlib import Path

import click
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import CannotRun
from git_agent.missions.checks import checks_of
from git_agent.records.import_manifest import UNKNOWN_TIME
from git_agent.records.model import instant
from git_agent.text import command, counted, one_line, printable
from git_agent.views.report import diagram
from git_agent.views.report.overview import Overview, overview

_PACKAGE = "git_agent.views.report"
_MOST_STEPS = 5_000
_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{52}\b")


def html(overview: Overview) -> str:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"day": _day, "minute": _minute, "counted": counted, "tally": Counter}
    environment.filters["short_digests"] = partial(_DIGEST.sub, r"\1…")
    environment.globals |= {"command": command, "checks_of": checks_of, "diagram": diagram}
    style, script = _asset("style.css"), _asset("script.js")
    shown = {one.decision.id for one in overview.decisions}
    shown |= {one.standing.decision.id for one in overview.waiting}
    for progress in overview.missions:
        shown |= {progress.mission.id, *map(progress.id_of, progress.mission.milestones)}
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("page.html").render(
        **vars(overview),
        steps=overview.timeline[:_MOST_STEPS],
        shown=shown,
        style=Markup(style),
        script=Markup(script),
        security_policy=Markup(policy),
    )


def _asset(name: str) -> str:
    return (files(_PACKAGE) / "templates" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


def _inert(value: object) -> object:
    """Escaping alone would leave in the characters that reorder what a reader sees."""
    return printable(value) if type(value) is str else value


def _minute(time: str | datetime, form: str = "%Y-%m-%d %H:%M") -> str:
    if time == UNKNOWN_TIME:
        return "date unknown"
    moment = (instant(time) if isinstance(time, str) else time).astimezone(UTC)
    return moment.strftime(form).removesuffix(" 00:00")  # An ADR gives only a day.


def _day(time: str | datetime) -> str:
    return _minute(time, "%Y-%m-%d")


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
