"""Request, reopen, cancel and supersede a decision."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from git_agent.decisions import waitpoints
from git_agent.errors import BadUsage
from git_agent.history import ids
from git_agent.records import lookup
from git_agent.records.decision import DEFAULT_OPTIONS, Decision, Gate
from git_agent.records.gate_subject import is_yes_or_no, own_options
from git_agent.records.mission import Mission
from git_agent.rules.noes import noes_in
from git_agent.write.draft import Draft, Outcome, require_step
from git_agent.write.session import Session

if TYPE_CHECKING:
    from git_agent.write.sheet import Present


class Request(NamedTuple):
    """What a new decision asks."""

    prompt: str
    type: str
    gate: Gate
    options: Sequence[str] = ()
    mission: str | None = None
    id: str | None = None
    fields: Mapping[str, object] = MappingProxyType({})
    """Any other fields of the decision, such as `task_id`, which are stored as they are."""


def commit_request(
    draft: Draft, asked: Request, wait: waitpoints.WaitpointOptions | None = None
) -> Outcome:
    return commit_held(draft, ask(draft, asked), wait)


def commit_held(
    draft: Draft, decision: Decision, wait: waitpoints.WaitpointOptions | None
) -> Outcome:
    """Commit a drafted question, with a waitpoint on it if one is wanted."""
    if wait:
        waitpoints.hold(draft, decision, wait)
    return commit_question(draft, decision)


def commit_question(draft: Draft, decision: Decision) -> Outcome:
    return draft.commit(f"decision: request {decision.id}", decision.prompt, about=decision.id)


def ask(draft: Draft, asked: Request) -> Decision:
    """Add a new open decision to the draft, and return it."""
    require_options_that_fit(asked.gate, asked.options)
    mission = lookup.find(draft.after, Mission, asked.mission) if asked.mission else None
    decision = Decision.model_validate(
        {
            **asked.fields,
            "schema_version": 1,
            "decision_id": draft.new_id(Decision, asked.id),
            "type": asked.type,
            "status": "open",
            "requested_by": draft.actor,
            "prompt": asked.prompt,
            "options": list(asked.options or DEFAULT_OPTIONS),
            "gate": asked.gate,
            "mission_id": mission.id if mission else None,
            "created_at": draft.now,
            "updated_at": draft.now,
        }
    ).spelled_out()
    draft.put(decision)
    return decision


def require_options_that_fit(gate: Gate, options: Sequence[str]) -> None:
    if is_yes_or_no(gate) and own_options(options):
        cause = "this is answered with a yes or a no, since a hook cannot tell what an option means"
        choice = "to offer a choice, make it a question of its own: --action with --resource"
        raise BadUsage(cause, "leave out --option", choice)


def move(draft: Draft, decision: Decision, status: str, **changes: object) -> Decision:
    """Move a decision to a new status, and update the waitpoints on it."""
    draft.require_step(decision.id, status)
    resolved = {"selected_option": None, "resolved_by": draft.actor, "resolved_at": draft.now}
    if status == "open":
        resolved |= {"resolved_by": None, "resolved_at": None, "rationale": ""}
    moved = decision.evolve(**resolved | {"status": status, "updated_at": draft.now} | changes)
    draft.put(moved)
    waitpoints.follow(draft, moved)
    return moved


def cancel(session: Session, id: str, reason: str = "") -> Outcome:
    with session.change() as draft:
        decision = ids.find(session.repo, draft.before, Decision, id)
        move(draft, decision, "canceled", rationale=reason)
        subject = f"decision: cancel {decision.id}"
        return draft.commit(subject, decision.prompt, reason, about=decision.id)


def supersede(
    session: Session,
    id: str,
    by: str,
    reason: str = "",
    key_file: Path | None = None,
    present: "Present | None" = None,
) -> Outcome:
    """Replace a decision with another. Replacing a verdict takes an approver's signature."""
    from git_agent.write.signer import Signer

    snapshot, authority = session.read()
    decision, successor = (ids.find(session.repo, snapshot, Decision, one) for one in (id, by))
    require_step(snapshot, decision.id, "superseded")
    needs_key = decision.has_verdict or key_file
    vote = None
    if needs_key and present and (signer := Signer.find(session, authority.policy, key_file)):
        gate = f"{successor.gate.action} {successor.gate.resource_ref}"
        effect = f"Put {successor.id} ({successor.status}, {gate}) in its place: {successor.prompt}"
        said = {"verdict": "supersede", "subject": successor.id, "rationale": reason}
        vote = signer.vote_for(effect, decision, noes_in(snapshot, authority), present, **said)
    with session.change() as draft:
        if vote:
            draft.add_vote(vote)
        replace_with(draft, lookup.find(draft.before, Decision, decision.id), successor.id, reason)
        subject = f"decision: supersede {decision.id} by {successor.id}"
        return draft.commit(subject, decision.prompt, reason, about=decision.id)


def replace_with(draft: Draft, decision: Decision, successor_id: str, reason: str = "") -> None:
    rationale = reason or f"Superseded by {successor_id}."
    move(draft, decision, "superseded", superseded_by_decision_id=successor_id, rationale=rationale)
