"""Build the page of one record of any kind."""

from collections.abc import Iterator
from datetime import datetime

import click

from git_agent import clock, style
from git_agent.command.console import Output
from git_agent.decisions.locating import Located, locate_if_elsewhere
from git_agent.decisions.page import decision_page, waitpoint_page
from git_agent.decisions.questions import CurrentWaitpoint, current_waitpoints
from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.names import ROOT
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.records.derived import as_shown
from git_agent.records.gate_subject import command_in
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import Record
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules import objection
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.objection import beside_a_record
from git_agent.write.comment_text import comment_lines


def page(
    project: ProjectView, tip: str, id: str, actor: str | None, now: datetime
) -> Iterator[str]:
    """Yield the page of a record's last legal version, whatever its file says."""
    state = project.state(tip)
    snapshot, authority = project.at(tip)
    (path, record), (_, written) = snapshot.locate(id), state.actual.locate(id)
    assert record is not None
    if path in state.held and written and written != record:
        yield f"{style.state('illegal')}: its file says {written.state}, which has no effect"
    if isinstance(record, Decision):
        standing = DecisionView.at(project, tip, record, now)
        may_hold = record.status != "approved"  # an approval has closed all its waitpoints
        yield from decision_page(
            standing, current_waitpoints(snapshot.waiting_on(id), now) if may_hold else []
        )
        exits = project.board.exits(standing.tally.question) if command_in(record.gate) else []
        runs = (f"exit {e.exit_code}, {style.time(e.at)} by {style.brief(e.by)}" for e in exits)
        yield from style.section("Ran", runs)
        yield from _comments(project, standing)
    else:
        yield from _body(id, record, snapshot, authority, actor, now)
    yield from style.section("Conversations", _conversations(snapshot, id))


def _conversations(snapshot: Snapshot, id: str) -> list[str]:
    if not snapshot.records.folder(f"{ROOT}/conversations").entries:
        return []
    from git_agent.runs.queries import filed_under

    return [f"{one.id}  {style.brief(one.topic)}" for one in filed_under(snapshot, id)]


def _comments(project: ProjectView, view: DecisionView) -> list[str]:
    thread = project.board.thread(view.decision, view.authority.policy.project)
    return style.section("Comments", comment_lines(thread))


def _body(
    id: str,
    record: Record,
    snapshot: Snapshot,
    authority: GoverningPolicy,
    actor: str | None,
    now: datetime,
) -> Iterator[str]:
    from git_agent.missions.page import milestone_page, mission_page
    from git_agent.missions.progress import MissionProgress

    match record:
        case Waitpoint():
            return waitpoint_page(CurrentWaitpoint.at(record, now))
        case Mission():
            return mission_page(MissionProgress(record, snapshot, authority, now, actor))
        case Milestone():
            mission = snapshot.mission(id.partition("/")[0])
            assert mission is not None
            return milestone_page(MissionProgress(mission, snapshot, authority, now), record)
    return _page_of_a_run(record, snapshot)


def _page_of_a_run(record: Record, snapshot: Snapshot) -> Iterator[str]:
    """Return the page of a run, a handoff or a conversation, whose models few commands load."""
    from git_agent.records.conversation import Conversation
    from git_agent.records.handoff import Handoff
    from git_agent.records.run import Run
    from git_agent.runs import queries
    from git_agent.runs.page import conversation_page, handoff_page, run_page

    match record:
        case Run():
            return run_page(record)
        case Handoff():
            return handoff_page(record, queries.acceptance_of(snapshot, record.id))
    assert isinstance(record, Conversation)
    return conversation_page(record, snapshot)


def show(
    id: str, commit: str | None, actor: str | None, output: Output, project: ProjectView
) -> None:
    """Answer with one record, as it is now or as it was at a commit."""
    tip = commit or project.tip()
    state = project.state(tip)
    output.warn_about(state.unrepaired)
    here, now = project.at(tip).snapshot, clock.now()
    if found := None if commit else locate_if_elsewhere(project, here, id):
        return _show_from_elsewhere(output, project, found, now)
    id, record = lookup.find_any(here, id)

    def as_json() -> dict[str, object]:
        if not isinstance(record, Decision):
            return as_shown(record).as_json()
        return record.as_json() | beside_a_record(
            DecisionView.at(project, tip, record, now).objections
        )

    def lines() -> Iterator[str]:
        yield from page(project, tip, id, actor, now)

    def for_tool() -> dict[str, object]:
        text = click.unstyle("\n".join(lines()))
        answer: dict[str, object] = {"id": id, "record": as_shown(record).as_json(), "page": text}
        if isinstance(record, Decision):
            answer |= objection.as_json(DecisionView.at(project, tip, record, now).objections)
        return answer

    return output.answer(as_json, lines(), paged=True, for_tool=for_tool)


def _show_from_elsewhere(
    output: Output, project: ProjectView, found: Located, now: datetime
) -> None:
    """Show a question that only another branch or the board holds."""
    decision = found.decision
    view = DecisionView(decision, found.snapshot, found.authority, now)
    view = view.against_code(project, found.tip) if found.tip else view
    waiting = current_waitpoints(found.snapshot.waiting_on(decision.id), now)
    lines = [*decision_page(view, waiting), *_comments(project, view)]
    record = decision.as_json()
    shown = {"id": decision.id, "record": record, "page": click.unstyle("\n".join(lines))}
    output.answer(
        record | beside_a_record(view.objections),
        lines,
        paged=True,
        for_tool=lambda: shown | objection.as_json(view.objections),
    )
    if not output.wants_json:
        output.notice(f"{decision.id} is on {found.version.place.label}, not on this branch")
