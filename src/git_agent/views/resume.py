"""Choose what goes into the briefing of `resume`, and in which order."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain

import click

from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import reader_option
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from git_agent.missions.checks import checks_in_play
from git_agent.missions.claims import Claims, holder
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.missions.ready import ReadyMilestone, ready_milestones
from git_agent.missions.team import Team
from git_agent.records import lookup
from git_agent.records.decision import DEFAULT_OPTIONS, Decision
from git_agent.records.derived import as_shown, created
from git_agent.records.handoff import Handoff
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.rules.objection import STILL_STANDING, Objection
from git_agent.runs import queries
from git_agent.text import command, same_name
from git_agent.views.briefing import Briefing, BriefingItem, briefing_lines, short
from git_agent.write.comment_text import heading

_ORDER = ("in_progress", "failed", "blocked", "planned", "passed", "waived")
_SECTION_OF = {
    "approved": "standing_decisions",
    "rejected": "rejected_decisions",
    "open": "open_decisions",
    "revision_requested": "open_decisions",
}
_LAPSED = "lapsed_decisions"
_ANSWERED = "answers"


def resume(project: ProjectView, typed: str | None, actor: str | None, now: datetime) -> Briefing:
    tip = project.tip()
    legal, authority = project.at(tip)
    unfinished = unfinished_missions(legal)
    team = Team(Claims(project), tip)
    claimed = {claim.mission_id for claim in team.claims.own()}
    likely = [one for one in unfinished if one.id in claimed] or unfinished
    mission = lookup.find(legal, Mission, typed) if typed else _likeliest(likely, actor)
    mission_id = mission.id if mission else None
    handoff = queries.last_handoff(project.repo, tip, legal, mission_id)
    lists = {"last_handoff": list(_handoff(legal, handoff)) if handoff else []}
    progress, next_command = None, command("mission", "create", "-h")
    if mission:
        unlanded = team.unlanded(mission)
        progress = MissionProgress(mission, legal, authority, now, actor, unlanded=unlanded)
        ready = ready_milestones(team, tip, actor, mission.id, now)
        lists |= _mission_lists(progress, ready, team)
        next_command = _next_command(progress, ready, team)
    if handoff and _is_on_offer(legal, handoff, actor):
        next_command = command("handoff", "accept", handoff.id)
    others = (one for one in unfinished if one.id != mission_id)
    lists["other_missions"] = [BriefingItem.of(one.id, one.status, one.title) for one in others]

    sources: dict[str, Iterable[BriefingItem]] = dict(lists)
    totals = {name: len(items) for name, items in lists.items()}
    relevant = _relevant_decisions(legal, mission_id)
    against = Objections(project, tip, now).to(one.id for one in relevant)
    for name in dict.fromkeys([*_SECTION_OF.values(), _LAPSED, _ANSWERED]):
        chosen = [one for one in relevant if _section_of(one, against[one.id]) == name]
        sources[name] = (_decision(one, against[one.id]) for one in chosen)
        totals[name] = len(chosen)
    waiting = (one for one in relevant if _SECTION_OF.get(one.status) == "open_decisions")
    threads = (project.board.thread(one, authority.policy.project) for one in waiting)
    thread = sorted(chain.from_iterable(threads), key=lambda one: instant(one.at))
    sources["comments"] = (
        BriefingItem.of(one.decision_id, heading(one), one.text) for one in reversed(thread)
    )
    totals["comments"] = len(thread)
    goal = _goal(progress) if progress else None
    return Briefing(goal, next_command, {}, totals).filled_from(sources)


def _likeliest(missions: list[Mission], actor: str | None) -> Mission | None:
    def rank(mission: Mission) -> tuple[bool, bool, datetime]:
        is_own = bool(queries.under_way(mission, actor))
        return is_own, mission.status != "draft", instant(vars(as_shown(mission))["updated_at"])

    return max(missions, key=rank, default=None)


def _goal(progress: MissionProgress) -> dict[str, object]:
    mission = progress.mission
    return {
        "id": mission.id,
        "status": mission.status,
        "title": short(mission.title, 200),
        "goal": short(mission.description, 800),
        "done": len(progress.done),
        "total": len(mission.milestones),
    }


def _mission_lists(
    progress: MissionProgress, ready: list[ReadyMilestone], team: Team
) -> dict[str, list[BriefingItem]]:
    mission, offers = progress.mission, {one.milestone.id: one.taken or "ready" for one in ready}

    def item(one: Milestone) -> BriefingItem:
        unmet = " ".join(mission.unmet_dependencies(one))
        claim = team.claims.on(progress.id_of(one))
        held = claim and not team.claims.is_own(claim) and f"held by {holder(claim)}"
        notes = (held or offers.get(one.id), one.owner, unmet and f"after {unmet}")
        remark = "; ".join(filter(None, notes))
        return BriefingItem.of(
            one.id, one.status, short(one.title, 120) + (remark and f" ({remark})")
        )

    def rank(one: Milestone) -> tuple[int, bool, bool]:
        return (
            _ORDER.index(one.status),
            not same_name(one.owner, progress.actor),
            one.id not in offers,
        )

    checks = [one for one in checks_in_play(progress.snapshot, mission) if one.status == "failed"]
    failing = []
    for subject, assertion, result in checks:
        how = f"{result.outcome if result else ''}: {assertion.command}"
        text = f"{short(assertion.text, 120)} ({how})"
        failing.append(BriefingItem.of(f"{subject} {assertion.id}", "failed", text))
    waiting = {one.waitpoint.id for one in progress.waitpoints}
    return {
        "stops": [BriefingItem.of(*one) for one in progress.stops],
        "failing_assertions": failing,
        "waitpoints": [BriefingItem.of(*one) for one in progress.blockers if one.id in waiting],
        "milestones": [item(one) for one in sorted(mission.milestones, key=rank)],
    }


def _next_command(progress: MissionProgress, ready: list[ReadyMilestone], team: Team) -> str:
    """Return the actor's next command, never one for a milestone that someone else has."""
    running = progress.having("in_progress") if progress.mission.status == "active" else []

    def is_own(milestone: Milestone) -> bool:
        claim = team.claims.last_on(progress.id_of(milestone))
        if claim and (claim.released or not team.claims.is_own(claim)):
            return False
        return not milestone.owner or same_name(milestone.owner, progress.actor)

    own = filter(is_own, running)
    steps = [*map(progress.step_in, own), *(one.hint for one in ready if not one.taken)]
    if (running or ready) and not (progress.stops or progress.unlanded):
        return next(iter(steps), command("next", progress.mission.id, "--fetch"))
    return progress.next_step or command("status")


def _is_on_offer(snapshot: Snapshot, handoff: Handoff, actor: str | None) -> bool:
    task = snapshot.locate(handoff.task_id)[1]
    mission = snapshot.mission(handoff.mission_id)
    is_over = mission is not None and mission.is_over
    if is_over or (isinstance(task, Milestone) and task.is_done):
        return False
    is_own = same_name(handoff.sender.agent_id, actor)
    return not is_own and queries.acceptance_of(snapshot, handoff.id) is None


def _handoff(snapshot: Snapshot, handoff: Handoff) -> Iterator[BriefingItem]:
    run = queries.acceptance_of(snapshot, handoff.id)
    taken = f"accepted by {run.agent_id}" if run else "not accepted yet"
    sender = handoff.sender.agent_id
    yield BriefingItem.of(handoff.id, "next", handoff.next_action)
    yield BriefingItem.of(handoff.id, "from", f"{sender}, on {handoff.task_id}; {taken}")
    yield from (BriefingItem.of(handoff.id, "constraint", one) for one in handoff.constraints)
    yield from (
        BriefingItem.of(handoff.id, "failure", one) for one in handoff.verification.known_failures
    )


def _relevant_decisions(snapshot: Snapshot, mission_id: str | None) -> list[Decision]:
    """Return the mission's decisions, then the project's lasting ones, then its others."""
    found = (one for one in snapshot.all(Decision) if one.mission_id in (mission_id, None))

    def rank(decision: Decision) -> tuple[bool, bool, float]:
        lasts = decision.type in ("architecture", "lifestyle")
        return decision.mission_id is None, not lasts, -created(decision)

    return sorted(found, key=rank)


def _section_of(decision: Decision, objections: list[Objection]) -> str | None:
    if decision.status == "approved" and any(one.kind not in STILL_STANDING for one in objections):
        return _LAPSED
    if any(one.kind == "answered" for one in objections):
        return _ANSWERED
    return _SECTION_OF.get(decision.status)


def _decision(decision: Decision, objections: list[Objection]) -> BriefingItem:
    if _section_of(decision, objections) == _ANSWERED:
        told = f"{short(decision.prompt, 130)} {decision.resolved_by}: {decision.rationale}"
        return BriefingItem(decision.id, "answered", short(told, 1_000))
    is_choice = decision.selected_option and decision.selected_option not in DEFAULT_OPTIONS
    parts = (
        short(decision.prompt, 130),
        f"Selected: {short(decision.selected_option or '', 50)}." if is_choice else "",
        f"Why: {decision.rationale}" if decision.rationale else "",
    )
    status = ", ".join([decision.status, *(one.kind for one in objections)])
    return BriefingItem.of(decision.id, status, " ".join(parts))


@as_tool(
    "reads",
    "Start here: the goal, state, decisions, failing assertions, last handoff and next step.",
)
@operation("resume")
@click.argument("mission", metavar="[M]", required=False)
@reader_option
def resume_command(console: Console, mission: str | None, actor: str | None) -> None:
    """Print all that a new agent needs, in under 8,000 characters.

    With no M, the mission is the one that you are working on, or else the latest to move.
    """
    project = console.project()
    console.read(project)
    briefing = resume(project, mission, console.reader(actor), datetime.now(UTC))
    console.answer(briefing.as_json, briefing_lines(briefing))
    for notice in () if console.wants_json else Claims(project).losses():
        console.notice(notice)
