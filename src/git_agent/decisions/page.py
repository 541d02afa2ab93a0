"""Write the `show` pages of a decision and of a waitpoint."""

from collections.abc import Iterator

from git_agent import style
from git_agent.decisions.questions import CurrentWaitpoint
from git_agent.history.decision_view import CastVote, DecisionView
from git_agent.records.decision import Decision, Gate
from git_agent.text import command, one_line


def decision_page(standing: DecisionView, waitpoints: list[CurrentWaitpoint]) -> Iterator[str]:
    decision = standing.decision
    marks = "".join(f", {style.state(mark)}" for mark in standing.marks if mark != standing.state)
    yield f"{style.strong(decision.id)} {style.state(standing.state)}{marks}"
    yield from ("", style.indented(decision.prompt), "")
    yield from style.fields(_facts(standing))
    yield from style.section("Options", _options(decision))
    if decision.rationale:
        title = "Answer" if standing.state == "answered" else "Rationale"
        yield from ("", style.strong(title), style.indented(decision.rationale, "  "))
    yield from style.section("Votes", style.columns(map(_vote, standing.votes)))
    yield from style.section("Holds up", map(waitpoint_line, waitpoints))


def waitpoint_page(current: CurrentWaitpoint) -> Iterator[str]:
    waitpoint = current.waitpoint
    yield f"{style.strong(waitpoint.id)} {style.state(current.status)}"
    yield from ("", style.indented(waitpoint.reason), "")
    has_lapsed = current.status != waitpoint.status
    yield from style.fields(
        [
            ("decision", waitpoint.decision_id),
            ("gate", _gate(waitpoint.gate)),
            ("mission", one_line(waitpoint.mission_id or "")),
            ("task", one_line(waitpoint.task_id or "")),
            ("workflow", waitpoint.owner_workflow),
            ("created", style.time(waitpoint.created_at)),
            ("expires", waitpoint.expires_at and style.time(waitpoint.expires_at)),
            ("closed", _when_and_who(waitpoint.released_by, waitpoint.released_at)),
            ("note", one_line(waitpoint.release_note or "")),
            ("next", command("waitpoint", "expire", waitpoint.id) if has_lapsed else None),
        ]
    )


def waitpoint_line(current: CurrentWaitpoint) -> str:
    waitpoint = current.waitpoint
    work = waitpoint.task_id or waitpoint.mission_id
    until = waitpoint.expires_at if current.status != "expired" else None
    line = f"{waitpoint.id} {style.state(current.status)}"
    line += f" until {style.time(until)}" if until else ""
    return f"{style.brief(work)} ({line})" if work else line


def _facts(standing: DecisionView) -> Iterator[tuple[str, str | None]]:
    decision = standing.decision
    yield "type", decision.type
    yield "gate", _gate(decision.gate)
    yield "mission", one_line(decision.mission_id or "")
    yield "task", one_line(decision.task_id or "")
    yield "asked", _when_and_who(decision.requested_by, decision.created_at)
    yield "resolved", _when_and_who(decision.resolved_by, decision.resolved_at)
    yield "successor", decision.superseded_by_decision_id
    if standing.quorum and decision.status in ("open", "approved"):
        yield "quorum", f"{standing.approvals} of {standing.quorum} signed approvals"
    yield from ((mark, one_line(why)) for mark, why in standing.marks.items())


def _options(decision: Decision) -> Iterator[str]:
    for option in decision.options:
        is_selected = option == decision.selected_option
        yield style.strong(f"* {one_line(option)}") if is_selected else f"- {one_line(option)}"
    if decision.selected_option and decision.selected_option not in decision.options:
        yield style.strong(f"* {one_line(decision.selected_option)}")


def _vote(cast: CastVote) -> tuple[str, ...]:
    vote = cast.statement
    details = (
        vote.option != vote.verdict and vote.option,
        vote.subject,
        vote.once and "once",
        vote.expires_at and f"until {style.time(vote.expires_at)}",
        cast.void and f"does not count: {cast.void}",
    )
    remarks = one_line(", ".join(one for one in details if one))
    return one_line(vote.approver), vote.verdict, style.time(vote.at), remarks


def _gate(gate: Gate) -> str:
    return f"{gate.action} {one_line(gate.resource_ref)}"


def _when_and_who(who: str | None, when: str | None) -> str | None:
    return f"{style.time(when)} by {one_line(who)}" if who and when else None
