"""`status`, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from git_agent.queries.enforcement import Enforcement
from git_agent.queries.progress import Progress
from git_agent.queries.status import Question, Status
from git_agent.render import style
from git_agent.render.decision_page import held_line
from git_agent.render.mission_page import blocker_row
from git_agent.render.policy import enforcement_lines
from git_agent.text import command, one_line

_SHOWN = 10
_BAR = 10


def status_lines(status: Status, now: datetime) -> Iterator[str]:
    for index, progress in enumerate(status.missions):
        yield from [""] if index else []
        yield from _mission(progress)
    if not status.missions:
        yield "No mission is under way."
    rows = [_question(one, now) for one in status.questions]
    yield from style.section("Waiting for a verdict", _some(rows, command("inbox")))
    lapsed = [(held_line(one), style.brief(one.waitpoint.reason)) for one in status.lapsed]
    title = f"Past their time ({command('waitpoint', 'expire')} closes them)"
    yield from style.section(title, _some(lapsed, command("list", "waitpoints")))


def gate_lines(
    gates: Sequence[Enforcement], hook_problems: Mapping[str, str], install: str
) -> Iterator[str]:
    yield from ("", style.strong("Gates, and what enforces them"))
    if len(gates) == 1 and not gates[0].by:
        yield f"  Nothing does: {gates[0].subject}. git agent policy add-approver enrols one."
    else:
        yield from enforcement_lines(gates)
    rows = [(name, one_line(problem)) for name, problem in hook_problems.items()]
    yield from style.section(f"Hooks that do not run ({install})", style.columns(rows))


def _mission(progress: Progress) -> Iterator[str]:
    mission, done, total = progress.mission, len(progress.done), len(progress.mission.milestones)
    bar = ("#" * (_BAR * done // total)).ljust(_BAR, ".")
    head = f"{style.strong(mission.id)} {style.state(mission.status)}"
    yield f"{head}  [{bar}] {done}/{total}  {style.brief(mission.title)}"
    rows = [blocker_row(one) for one in progress.blockers]
    ready = (one for one in progress.ready if one.status == "planned")
    for one in (*progress.having("in_progress"), *ready):
        owner = style.faint(f" ({style.brief(one.owner, 40)})") if one.owner else ""
        state = "ready" if one.status == "planned" else style.state(one.status)
        rows.append((progress.id_of(one), state, style.brief(one.title, 60) + owner))
    yield from (f"  {line}" for line in _some(rows, command("show", mission.id)))
    yield f"  {style.faint('next:')} {progress.next_step}"


def _question(question: Question, now: datetime) -> tuple[str, ...]:
    standing, decision = question.standing, question.standing.decision
    votes = f" ({standing.approvals} of {standing.quorum})" if (standing.quorum or 1) > 1 else ""
    return decision.id, style.age(decision.created_at, now), style.brief(decision.prompt) + votes


def _some(rows: Sequence[Sequence[str]], rest: str) -> Iterator[str]:
    yield from style.columns(rows[:_SHOWN])
    if len(rows) > _SHOWN:
        yield style.faint(f"and {len(rows) - _SHOWN} more: {rest}")
