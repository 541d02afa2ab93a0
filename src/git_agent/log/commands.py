"""`git agent log`: print what happened to the records."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain, groupby, islice
from time import localtime, strftime
from typing import TYPE_CHECKING, Any

import click

from git_agent import clock, style
from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console, Output
from git_agent.command.declare import operation
from git_agent.command.times import PAST, UP_TO
from git_agent.git.repository import Repository
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from git_agent.log import listing, query
from git_agent.log.query import LogLine
from git_agent.records.kinds import KINDS
from git_agent.text import clip, counted, one_line

if TYPE_CHECKING:
    from git_agent.decisions.locating import Located

_MARKS = ("inferred", "imported", "illegal", "repair")


def one_per_step(lines: Iterable[LogLine]) -> Iterator[str]:
    return (f"{style.commit(line.page.oid)} {_step(line)}" for line in lines)


def by_commit(lines: Iterable[LogLine]) -> Iterator[str]:
    for index, (page, group) in enumerate(groupby(lines, lambda line: line.page)):
        if index:
            yield ""
        time = strftime("%Y-%m-%d %H:%M %z", localtime(page.time))
        yield f"{style.commit(page.oid)} {style.faint(time)} {one_line(page.subject)}"
        for line in group:
            yield f"    {_step(line)}"


def _step(line: LogLine) -> str:
    entry, lapses = line.entry, (style.state(one.kind) for one in line.objections)
    marks = ", ".join([*(mark for mark in _MARKS if getattr(entry, mark)), *lapses])
    if entry.deed:
        told = f"{style.strong(entry.id)} {style.state(entry.deed)} by {one_line(entry.actor)}"
    elif entry.failed_checks and entry.is_edit:
        checks = counted(len(entry.failed_checks), "check")
        told = f"{style.strong(entry.id)} {checks} {style.state('failed')}"
        told += f" for {one_line(entry.actor)}" if entry.actor else ""
    else:
        told = style.step(entry.id, entry.source, entry.shown_target, entry.actor)
    remark = one_line(entry.note) or clip("; ".join(entry.failed_checks), 200)
    title = style.faint(remark or clip(entry.title, 60))
    return f"{told} ({marks})  {title}" if marks else f"{told}  {title}"


_PREFIXES = tuple(f"{kind.prefix}-" for kind in KINDS.values())


@operation("log")
@click.argument("words", metavar="[ID] [RANGE]", nargs=-1)
@click.option("--kind", "kinds", metavar="KIND", multiple=True, help="Only one kind of record.")
@click.option("--mission", metavar="ID", help="Only a mission, and all that belongs to it.")
@click.option("--actor", metavar="TEXT", help="Only actors whose name holds this text.")
@click.option("--status", "states", metavar="STATE", multiple=True, help="Only steps into it.")
@click.option("--since", type=PAST, help="From a time, or a distance such as 2d.")
@click.option("--until", type=UP_TO, help="Up to a time, or to the end of a day.")
@click.option("-n", "--max-count", "count", type=click.IntRange(0), help="At most so many steps.")
@click.option("--oneline", is_flag=True, help="One line for each step.")
def log_command(console: Console, **asked: Any) -> None:
    """Show what happened, newest first, from the commits alone.

    A step that no trailer declares, as after a squash, is worked out from the files and marked
    inferred. With an id, it also shows the steps that only the board holds so far.
    """
    # Text goes to the pager as it comes. A range or a time may mean something else on each call.
    if console.wants_json and not any(asked[name] for name in ("words", "since", "until")):
        answer_from_cache(console, partial(_log, **asked), "log", sorted(asked.items()))
    else:
        _log(console, console.project(), **asked)


def _log(
    output: Output,
    project: ProjectView,
    words: tuple[str, ...],
    kinds: tuple[str, ...],
    mission: str | None,
    actor: str | None,
    states: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    count: int | None,
    oneline: bool,
) -> None:
    repo = project.repo
    id, revisions = _id_and_range(repo, words)
    tips, excluded = repo.range(revisions) if revisions else ([project.tip()], [])
    tip = tips[0] if tips else project.tip()
    found = _elsewhere(project, tip, id) if id and not revisions else None
    if found and found.tip:
        # A revocation may have been recorded here, away from the decision's own branch.
        tips, tip = [tip, found.tip], found.tip
    output.warn_about(project.unrepaired(tip))
    if repo.is_shallow:
        output.notice("this clone is shallow, so older steps are missing; git fetch --unshallow")
    named_kinds = [listing.kind_named(kind) for text in kinds for kind in text.split(",")]
    wanted = query.Filter(
        found.decision.id if found else query.full_id(project, tip, id) if id else None,
        named_kinds,
        listing.full_mission_id(project, tip, mission) if mission else None,
        actor,
        listing.states_named(states, named_kinds or KINDS),
        since.timestamp() if since else None,
        until.timestamp() if until else None,
    )
    every = query.lines(project, tips, excluded, wanted)
    if wanted.id and not revisions and project.board.exists:
        from git_agent.log.board_lines import board_lines

        posted = board_lines(project, tip, wanted.id, found)
        admitted = (line for line in posted if wanted.admits(line.page, line.entry))
        every = chain(admitted, () if found and not found.tip else every)
    chosen = islice(every, count)
    lines = query.with_objections(chosen, Objections(project, tip, clock.now()))
    text = (one_per_step if oneline else by_commit)(lines)
    output.answer(lambda: [line.as_json() for line in lines], text, paged=True)


def _elsewhere(project: ProjectView, tip: str, typed: str) -> "Located | None":
    from git_agent.decisions.locating import locate_if_elsewhere

    return locate_if_elsewhere(project, project.state(tip).legal, typed)


def _id_and_range(repo: Repository, words: tuple[str, ...]) -> tuple[str | None, str | None]:
    if len(words) > 2:
        raise click.UsageError("give at most one id and one range")

    def is_range(word: str) -> bool:
        return ".." in word or (not word.startswith(_PREFIXES) and bool(repo.find_commit(word)))

    match words:
        case [first, second]:
            return (second, first) if is_range(first) and not is_range(second) else (first, second)
        case [word]:
            return (None, word) if is_range(word) else (word, None)
    return None, None
