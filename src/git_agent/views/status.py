"""Show the whole project at a glance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from git_agent import clock, style
from git_agent.board.entries import QuestionCopy
from git_agent.board.layout import NOES
from git_agent.command.console import Output
from git_agent.decisions.page import waitpoint_line
from git_agent.decisions.questions import (
    CurrentWaitpoint,
    current_waitpoints,
    open_decisions,
    sent_back,
)
from git_agent.gates.enforcement import Enforcement, enforcement
from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.hooks.status import HookStatus
from git_agent.missions.claims import Claims
from git_agent.missions.page import blocker_row
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.missions.team import Team
from git_agent.policy.text import enforcement_lines
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.text import command, one_line
from git_agent.views.team_status import MilestoneStatus, RemoteKnowledge, milestone_statuses

_REVISION_IS_SHOWN = timedelta(days=14)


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
    milestones: Mapping[str, list[MilestoneStatus]]
    """By the id of their mission."""
    remote: RemoteKnowledge | None = None
    notices: Sequence[str] = ()
    published: Sequence[QuestionCopy] = ()
    sent_back: Sequence[Decision] = ()

    def branch_of(self, question: OpenQuestion) -> str | None:
        """Return the branch that the board says a question was asked on."""
        id = question.standing.decision.id
        return next((copy.branch for copy in self.published if copy.decision.id == id), None)

    def as_json(self) -> dict[str, object]:
        return {
            "missions": [
                one.as_json()
                | {"milestones": [row.as_json() for row in self.milestones[one.mission.id]]}
                for one in self.missions
            ],
            "remote": self.remote._asdict() if self.remote else None,
            "notices": list(self.notices),
            "waiting": [one.as_json() | {"branch": self.branch_of(one)} for one in self.questions],
            "sent_back": [one.as_json() for one in self.sent_back],
            "expired": [one.as_json() for one in self.lapsed],
        }


def answer_status(
    output: Output,
    project: ProjectView,
    commit: str | None,
    actor: str | None,
    hooks: Sequence[HookStatus],
) -> None:
    """Answer with the status, the gates and the hooks."""
    tip, now = project.tip(commit), clock.now()
    state, authority = project.state(tip), project.authority(tip)
    output.warn_about(state.unrepaired)
    found = status(project, commit, now, actor)
    gates = enforcement(state.legal, authority.policy, [h.name for h in hooks if not h.problem])

    def as_json() -> dict[str, object]:
        return {
            **found.as_json(),
            "gates": [one.as_json() for one in gates],
            "hooks": [one.as_json() for one in hooks],
            "illegal": [one.as_json() for one in state.unrepaired],
        }

    problems = {one.name: one.problem for one in hooks if one.problem}
    install = "git agent hooks install" + ("" if project.repo.work_tree else " --server")
    output.answer(as_json, chain(status_lines(found, now), gate_lines(gates, problems, install)))
    for notice in () if output.wants_json else found.notices:
        output.notice(notice)


def status(
    project: ProjectView, revision: str | None, now: datetime, actor: str | None
) -> ProjectStatus:
    """Return the team's status, or that of one commit alone."""
    tip = project.tip(revision)
    legal, authority = project.at(tip)
    missions = [
        MissionProgress(one, legal, authority, now, actor) for one in unfinished_missions(legal)
    ]
    lapsed = [
        one for one in current_waitpoints(legal.waiting.values(), now) if one.status == "expired"
    ]
    waiting = list(questions(legal, authority, now))
    if revision:
        rows = {one.mission.id: milestone_statuses(None, one, []) for one in missions}
        return ProjectStatus(missions, waiting, lapsed, rows, sent_back=sent_back(legal))
    team, asked = Team(Claims(project), tip), list(_on_the_board(project, tip, now))
    waiting += (
        question for _, question in asked if not legal.decision(question.standing.decision.id)
    )
    missions = [
        replace(one, elsewhere=team.elsewhere(one.mission), unlanded=team.unlanded(one.mission))
        for one in missions
    ]
    copies = [copy for copy, _ in asked]
    rows = {one.mission.id: milestone_statuses(team, one, copies) for one in missions}
    remote = RemoteKnowledge.of(project.board)
    revised = [*sent_back(legal), *_sent_back_elsewhere(project, legal, now)]
    losses = list(team.claims.losses())
    return ProjectStatus(missions, waiting, lapsed, rows, remote, losses, copies, revised)


def _sent_back_elsewhere(project: ProjectView, own: Snapshot, now: datetime) -> Iterator[Decision]:
    """Yield the other branches' decisions that a vote on the board has sent back.

    The board does not say when a branch is given up, so an old one is left out.
    """
    if not project.board.exists:
        return
    from git_agent.decisions.board_votes import located, votes_since

    noes = votes_since(project, clock.start_of_hour(now) - _REVISION_IS_SHOWN, NOES)
    ids = (one.question.decision_id for one in noes if one.verdict == "revise")
    for found in located(project, (id for id in ids if not own.decision(id))):
        if found.decision.status == "revision_requested":
            yield found.decision


def _on_the_board(
    project: ProjectView, tip: str, now: datetime
) -> Iterator[tuple[QuestionCopy, OpenQuestion]]:
    """Yield the published questions that neither votes nor this or the default branch settle."""
    own, authority = project.state(tip).legal, project.authority(tip)
    known = [own, project.replayed(project.trunk or tip).legal]
    for copy in project.board.open_questions():
        versions = filter(None, (side.decision(copy.decision.id) for side in known))
        if any(one.is_over or one.status in ("approved", "rejected") for one in versions):
            continue
        snapshot = project.counted(copy.onto(own), authority)
        decision = snapshot.decision(copy.decision.id)
        if decision and decision.status == "open":
            view = DecisionView(decision, snapshot, authority, now)
            yield copy, OpenQuestion(view, current_waitpoints(copy.waitpoints, now))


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
        yield from _mission(progress, status.milestones[progress.mission.id], now)
    if not status.missions:
        yield "No mission is under way."
    rows = [_question(one, status.branch_of(one), now) for one in status.questions]
    yield from style.section("Waiting for a verdict", _some(rows, command("inbox")))
    revised = [
        (
            one.id,
            style.brief(one.prompt, 50),
            style.brief(f"{one.resolved_by}: {one.rationale}".removesuffix(": ")),
        )
        for one in status.sent_back
    ]
    rest = command("list", "decisions", "--status", "revision_requested")
    yield from style.section("Sent back for revision", _some(revised, rest))
    lapsed = [(waitpoint_line(one), style.brief(one.waitpoint.reason)) for one in status.lapsed]
    title = f"Past their time ({command('waitpoint', 'expire')} closes them)"
    yield from style.section(title, _some(lapsed, command("list", "waitpoints")))
    yield from ("", *status.remote.lines(now)) if status.remote else ()


def gate_lines(
    gates: Sequence[Enforcement], hook_problems: Mapping[str, str], install: str
) -> Iterator[str]:
    yield from ("", style.strong("Gates, and what enforces them"))
    if len(gates) == 1 and not gates[0].by:
        yield f"  Nothing does: {gates[0].subject}. git agent policy add-approver adds one."
    else:
        yield from enforcement_lines(gates)
    rows = [(name, one_line(problem)) for name, problem in hook_problems.items()]
    yield from style.section(f"Hooks that do not run ({install})", style.columns(rows))


def _mission(
    progress: MissionProgress, milestones: list[MilestoneStatus], now: datetime
) -> Iterator[str]:
    mission, done, total = progress.mission, len(progress.done), len(progress.mission.milestones)
    bar = ("#" * (_BAR * done // total)).ljust(_BAR, ".")
    head = f"{style.strong(mission.id)} {style.state(mission.status)}"
    yield f"{head}  [{bar}] {done}/{total}  {style.brief(mission.title)}"
    rows = [blocker_row(one) for one in progress.blockers]
    left = [one for one in milestones if one.is_worth_a_row]
    rows = [row for row in rows if all(row[0] != one.work.id for one in left)]
    left.sort(key=lambda one: (not one.is_begun, bool(one.waits_for)))
    rows += (one.row(now, is_active=mission.status == "active") for one in left)
    room = _SHOWN + sum(one.work.claim is not None for one in left)
    yield from (f"  {line}" for line in _some(rows, command("show", mission.id), room))
    yield f"  {style.faint('next:')} {progress.next_step}"


def _question(question: OpenQuestion, branch: str | None, now: datetime) -> tuple[str, ...]:
    standing, decision = question.standing, question.standing.decision
    votes = f" ({standing.approvals} of {standing.quorum})" if (standing.quorum or 1) > 1 else ""
    where = style.faint(f" (on {style.brief(branch, 60)})") if branch else ""
    prompt = style.brief(decision.prompt) + votes + where
    return decision.id, style.age(decision.created_at, now), prompt


def _some(rows: Sequence[Sequence[str]], rest: str, room: int = _SHOWN) -> Iterator[str]:
    yield from style.columns(rows[:room])
    if len(rows) > room:
        yield style.faint(f"and {len(rows) - room} more: {rest}")
