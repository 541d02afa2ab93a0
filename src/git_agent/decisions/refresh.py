"""Ask a question again, about the file or the code as it is now."""

from collections.abc import Sequence

from git_agent.decisions import requests, subjects
from git_agent.decisions.approvals import status_in
from git_agent.decisions.subjects import RequestedSubject
from git_agent.errors import Refused
from git_agent.history.staleness import staleness
from git_agent.records import gate_subject, lookup
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import GateSubject, is_yes_or_no
from git_agent.rules.tally import change_set_of
from git_agent.text import command, listed
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session

# The fields that say how a decision ended. A new decision carries the others over.
_RESOLUTION = {
    "selected_option",
    "resolved_by",
    "resolved_at",
    "rationale",
    "superseded_by_decision_id",
}


def refresh(session: Session, id: str, commit: str | None, new_id: str | None) -> Outcome:
    with session.change() as draft:
        decision = lookup.find(draft.before, Decision, id)
        stale = staleness(draft.view.auditor, decision, draft.tip)
        if stale and gate_subject.policy_digests(decision.gate):
            raise Refused(stale.cause, stale.fix)
        gate = _present_gate(draft, decision, commit)
        is_the_same = gate == decision.gate or (gate.action == "merge" and not stale)
        if is_the_same and _still_serves(draft, decision):
            notice = f"{decision.id} is {decision.status}, and what it asks about is unchanged"
            return Outcome(None, decision.id, decision, notices=[notice])
        if stale:
            draft.notices.append(f"asked again, since {listed(stale.paths) or 'the code'} changed")
        _say_how_to_publish(draft)
        if decision.is_unsettled:
            return update_question(draft, decision, gate)
        return _ask_as_new(draft, decision, gate, new_id)


def reopen(session: Session, id: str, prompt: str | None, options: Sequence[str]) -> Outcome:
    """Ask again after a request for revision, about the revised file or code."""
    with session.change() as draft:
        decision = lookup.find(draft.before, Decision, id)
        draft.require_step(decision.id, "open")
        requests.require_options_that_fit(decision.gate, options)
        gate = _present_gate(draft, decision, None)
        if gate != decision.gate:
            draft.notices.append(f"{decision.id} now asks about what is committed here")
            _point_waitpoints(draft, decision, gate)
        _say_how_to_publish(draft)
        prompt, options = prompt or decision.prompt, list(options or decision.options)
        requests.move(draft, decision, "open", gate=gate, prompt=prompt, options=options)
        return draft.commit(f"decision: reopen {decision.id}", prompt, about=decision.id)


def _say_how_to_publish(draft: Draft) -> None:
    """Add a notice, since an approver in another clone would still be shown the old question."""
    if draft.view.board.is_published:
        draft.notices.append(f"other clones see the new question once you run {command('sync')}")


def _point_waitpoints(draft: Draft, decision: Decision, gate: Gate) -> None:
    for waitpoint in draft.after.waiting_on(decision.id):
        draft.put(waitpoint.evolve(gate=gate, updated_at=draft.now))


def _present_gate(draft: Draft, decision: Decision, commit: str | None) -> Gate:
    subject = GateSubject.of(decision.gate)
    if not subject.is_in_repository:
        return decision.gate
    change = change_set_of(decision.gate, draft.before)
    approved = decision.id if decision.has_verdict or not change else change.refreshes
    return subjects.gate_for(
        draft, RequestedSubject(subject.scheme.value.prefix, subject.name, commit), approved
    )


def _still_serves(draft: Draft, decision: Decision) -> bool:
    return decision.status == "open" or not status_in(draft, decision).why_not_proceed()


def update_question(draft: Draft, decision: Decision, gate: Gate) -> Outcome:
    point_at(draft, decision, gate)
    return draft.commit(f"decision: refresh {decision.id}", decision.prompt, about=decision.id)


def point_at(draft: Draft, decision: Decision, gate: Gate) -> Decision:
    """Point an unanswered decision at the new gate, and return it.

    Its waitpoints go on waiting, and the votes so far are void.
    """
    _point_waitpoints(draft, decision, gate)
    if decision.status != "open":
        return requests.move(draft, decision, "open", gate=gate)
    draft.put(moved := decision.evolve(gate=gate, updated_at=draft.now))
    return moved


def _ask_as_new(draft: Draft, old: Decision, gate: Gate, new_id: str | None) -> Outcome:
    """Ask an answered question as a new decision.

    The old one stays as it is, since only an approver may supersede a verdict.
    """
    options = () if is_yes_or_no(gate) else old.options
    fields = old.model_dump(exclude=_RESOLUTION)
    asked = requests.Request(old.prompt, old.type, gate, options, old.mission_id, new_id, fields)
    new = requests.ask(draft, asked)
    return draft.commit(f"decision: refresh {old.id} as {new.id}", new.prompt, about=new.id)
