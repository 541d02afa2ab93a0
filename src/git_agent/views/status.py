"""Show the whole project at a glance."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import reader_option
from git_agent.decisions.page import waitpoint_line
from git_agent.decisions.questions import CurrentWaitpoint, current_waitpoints, open_decisions
from git_agent.gates.enforcement import Enforcement, enforcement
from git_agent.history.decision_view import DecisionView
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses
from git_agent.missions.page import blocker_row
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.policy.text import enforcement_lines
from git_agent.records.snapshot import Snapshot
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.text import command, one_line


class OpenQuestion(NamedTuple):
    standing: DecisionView
    blocks: list[CurrentWaitpoint]

    def as_json(self) -> dict[str, object]:
        decision = self.standing.decision
        named = {"prompt", "options", "gate", "requested_by", "created_at", "mission_id"}
        return {
            "id": decision.id,
            **decision.model_dump(mode="json", include=named),
            "approvals": self.standing.approvals,
            "quorum": self.standing.quorum,
            "blocks": [one.as_json() for one in self.blocks],
        }


class ProjectStatus(NamedTuple):
    missions: list[MissionProgress]
    """The unfinished ones."""
    questions: list[OpenQuestion]
    lapsed: list[CurrentWaitpoint]
    """Waitpoints whose time is up, and that nobody has closed yet."""

    def as_json(self) -> dict[str, object]:
        return {
            "missions": [one.as_json() for one in self.missions],
            "waiting": [one.as_json() for one in self.questions],
            "expired": [one.as_json() for one in self.lapsed],
        }


def status(
    legal: Snapshot, authority: GoverningPolicy, now: datetime, actor: str | None
) -> ProjectStatus:
    missions = [
        MissionProgress(one, legal, authority, now, actor) for one in unfinished_missions(legal)
    ]
    lapsed = [
        one for one in current_waitpoints(legal.waiting.values(), now) if one.status == "expired"
    ]
    return ProjectStatus(missions, list(questions(legal, authority, now)), lapsed)


def questions(legal: Snapshot, authority: GoverningPolicy, now: datetime) -> Iterator[OpenQuestion]:
    blocks: dict[str | None, list[CurrentWaitpoint]] = {}
    for one in current_waitpoints(legal.waiting.values(), now):
        blocks.setdefault(one.waitpoint.decision_id, []).append(one)
    for decision in open_decisions(legal):
        yield OpenQuestion(
            DecisionView(decision, legal, authority, now), blocks.get(decision.id, [])
        )


_SHOWN = 10
_BAR = 10


def status_lines(status: ProjectStatus, now: datetime) -> Iterator[str]:
    for index, progress in enumerate(status.missions):
        yield from [""] if index else []
        yield from _mission(progress)
    if not status.missions:
        yield "No mission is under way."
    rows = [_question(one, now) for one in status.questions]
    yield from style.section("Waiting for a verdict", _some(rows, command("inbox")))
    lapsed = [(waitpoint_line(one), style.brief(one.waitpoint.reason)) for one in status.lapsed]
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


def _mission(progress: MissionProgress) -> Iterator[str]:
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


def _question(question: OpenQuestion, now: datetime) -> tuple[str, ...]:
    standing, decision = question.standing, question.standing.decision
    votes = f" ({standing.approvals} of {standing.quorum})" if (standing.quorum or 1) > 1 else ""
    return decision.id, style.age(decision.created_at, now), style.brief(decision.prompt) + votes


def _some(rows: Sequence[Sequence[str]], rest: str) -> Iterator[str]:
    yield from style.columns(rows[:_SHOWN])
    if len(rows) > _SHOWN:
        yield style.faint(f"and {len(rows) - _SHOWN} more: {rest}")


@as_tool("reads", cli_only=["revision"])
@operation("status")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
@reader_option
def status_command(console: Console, revision: str | None, actor: str | None) -> None:
    """Show each mission's progress, what waits for a verdict, and what enforces the gates."""
    project, now = console.project(), datetime.now(UTC)
    tip = project.tip(revision)
    state, (snapshot, authority) = project.state(tip), project.at(tip)
    console.warn_about(state.unrepaired)
    found = status(snapshot, authority, now, console.reader(actor))
    hooks = hook_statuses(console.repo, CLIENT if console.repo.work_tree else SERVER)
    gates = enforcement(state.legal, authority.policy, [h.name for h in hooks if not h.problem])

    def as_json() -> dict[str, object]:
        return {
            **found.as_json(),
            "gates": [one.as_json() for one in gates],
            "hooks": [one.as_json() for one in hooks],
            "illegal": [one.as_json() for one in state.unrepaired],
        }

    problems = {one.name: one.problem for one in hooks if one.problem}
    install = "git agent hooks install" + ("" if console.repo.work_tree else " --server")
    lines = chain(status_lines(found, now), gate_lines(gates, problems, install))
    console.answer(as_json, lines)
