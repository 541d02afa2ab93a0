"""`git agent why`: print the decisions and milestones behind a file."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.review.file_decisions import path_named_by
from git_agent.rules.objection import STILL_STANDING
from git_agent.text import counted, one_line
from git_agent.views.why import MilestoneBehind, Reason, Why, why

_LINKS = {
    "proposal": "This file is its proposal",
    "resource": "It is about {subject}",
    "merge": "It is about merging a change to this {thing}",
    "mention": "Its proposal, {subject}, names this file",
    "commit": "A commit that wrote this {thing} cites it",
}


def why_lines(answer: Why) -> Iterator[str]:
    thing = "line" if answer.line else "file"
    yield _heading(answer)
    for reason in answer.reasons:
        yield from ("", *_reason(reason, thing))
    for work in answer.work:
        yield from ("", *_work(work, thing))
    if not answer.reasons and not answer.work:
        yield f"No decision or milestone is recorded behind this {thing}."


def _heading(answer: Why) -> str:
    place = style.strong(one_line(answer.path) + (f":{answer.line}" if answer.line else ""))
    if not answer.commits:
        return f"{place} is not committed yet"
    commit = answer.commits[0]
    day = datetime.fromtimestamp(commit.time).strftime("%Y-%m-%d")
    subject = style.brief(commit.subject, 72)
    return f"{place} was last changed on {day} in {style.commit(commit.oid)} {subject}"


def _reason(reason: Reason, thing: str) -> Iterator[str]:
    decision = reason.decision
    by = f" by {one_line(decision.resolved_by)}" if decision.resolved_by else ""
    marks = "".join(f" ({one.kind})" for one in reason.objections if one.kind in STILL_STANDING)
    yield f"{style.strong(decision.id)} {style.state(decision.status)}{by}{marks}"
    yield f"    {style.brief(decision.prompt, 300)}"
    if decision.status == "approved" and decision.selected_option != "approve":
        yield f"    Selected: {one_line(decision.selected_option or '')}"
    if decision.rationale.strip():
        yield f"    Reason: {style.brief(decision.rationale, 300)}"
    link = _LINKS[reason.link].format(subject=one_line(path_named_by(decision).path), thing=thing)
    yield f"    {style.faint(link + '.')} {_standing(reason.lapse)}"


def _work(work: MilestoneBehind, thing: str) -> Iterator[str]:
    yield f"{style.strong(work.id)} {style.state(work.milestone.status)}"
    yield f"    {style.brief(work.milestone.title, 300)}"
    yield f"    Mission: {style.brief(work.mission.title, 300)} ({work.mission.status})"
    when = (
        "this line was written"
        if thing == "line"
        else f"{counted(len(work.commits), 'commit')} changed this file"
    )
    yield f"    {style.faint(f'It was under way when {when}.')} {_standing(work.lapse)}"


def _standing(lapse: str | None) -> str:
    if lapse is None:
        return click.style("It stands.", fg="green")
    return f"{click.style('It does not stand:', fg='red')} {one_line(lapse)}."


# Compilers and editors add a column, or a last colon.
_FORMS = (r"(.+):([0-9]{1,9}):?", r"(.+):([0-9]{1,9}):[0-9]+:?")


@operation("why")
@click.argument("place", metavar="PATH[:LINE]")
@click.option("--at", "revision", metavar="REV", help="Read the file and the records at a commit.")
def why_command(console: Console, place: str, revision: str | None) -> None:
    """Name the decisions and milestones behind a file or a line.

    Each is shown with whether it still stands. The commits that .git-blame-ignore-revs lists are
    passed over.
    """
    repo, project = console.repo, console.project()
    typed, line = _path_and_line(place)
    if line == 0:
        raise click.UsageError("lines are counted from 1")
    console.read(project, revision)
    answer = why(project, repo.path_from_top(typed) if repo.work_tree else typed, line, revision)
    console.answer(answer.as_json, why_lines(answer))


def _path_and_line(place: str) -> tuple[str, int | None]:
    """Split PATH[:LINE]. A name may hold a colon, so the reading that names a file wins."""
    matches = filter(None, (re.fullmatch(form, place, re.S) for form in _FORMS))
    readings = [(place, None), *((found[1], int(found[2])) for found in matches)]
    return next((one for one in readings if Path(one[0]).exists()), readings[-1])
