"""Create and close waitpoints, and keep each in step with its decision."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from git_agent.errors import Refused
from git_agent.history import ids
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules import settling, stops
from git_agent.rules.change import Change
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.noes import noes_in
from git_agent.text import command, counted
from git_agent.write.draft import Draft, Outcome, require_step
from git_agent.write.session import Session

if TYPE_CHECKING:
    from git_agent.write.sheet import Present


class WaitpointOptions(NamedTuple):
    reason: str | None = None
    expires_at: str | None = None
    mission: str | None = None
    workflow: str | None = None
    id: str | None = None


def create(session: Session, decision_id: str, wait: WaitpointOptions) -> Outcome:
    with session.change() as draft:
        waitpoint = hold(draft, lookup.find(draft.before, Decision, decision_id), wait)
        subject = f"waitpoint: create {waitpoint.id}"
        return draft.commit(subject, waitpoint.reason, about=waitpoint.id)


def hold(draft: Draft, decision: Decision, wait: WaitpointOptions) -> Waitpoint:
    """Add a waitpoint on an unanswered decision to the draft, and return it."""
    if not decision.is_unsettled:
        cause = f"{decision.id} is {decision.status}, so there is nothing to wait for"
        raise Refused(cause, command("show", decision.id))
    mission = lookup.find(draft.after, Mission, wait.mission) if wait.mission else None
    mission_id = mission.id if mission else decision.mission_id
    waitpoint = Waitpoint(
        schema_version=1,
        waitpoint_id=draft.new_id(Waitpoint, wait.id),
        status="pending",
        owner_workflow=wait.workflow or ("/mission" if mission_id else "/decision"),
        reason=wait.reason or decision.prompt,
        gate=decision.gate,
        decision_id=decision.id,
        expires_at=wait.expires_at,
        task_id=decision.task_id,
        mission_id=mission_id,
        created_at=draft.now,
        updated_at=draft.now,
    ).spelled_out()
    draft.put(following(draft, waitpoint, decision))
    return waitpoint


def follow(draft: Draft, decision: Decision) -> None:
    """Update every waitpoint on a decision that has just moved."""
    for waitpoint in draft.after.waiting_on(decision.id):
        draft.put(following(draft, waitpoint, decision))


def following(draft: Draft, waitpoint: Waitpoint, decision: Decision) -> Waitpoint:
    """Return the waitpoint in the status that its decision calls for.

    If the decision is superseded by one with the same gate, the waitpoint passes to that one.
    """
    successor = draft.after.decision(decision.superseded_by_decision_id)
    if successor and successor.gate == waitpoint.gate and successor.status != "superseded":
        waitpoint = waitpoint.evolve(decision_id=successor.id, updated_at=draft.now)
        decision = successor
    return settling.following(waitpoint, decision, draft.now)


def cancel(
    session: Session,
    id: str,
    reason: str = "",
    key_file: Path | None = None,
    present: "Present | None" = None,
) -> Outcome:
    """Cancel a waitpoint. If a no holds it, that takes an approver's signature."""
    from git_agent.write.signer import Signer

    snapshot, authority = session.read()
    waitpoint = ids.find(session.repo, snapshot, Waitpoint, id)
    require_step(snapshot, waitpoint.id, "canceled")
    is_held = waitpoint.status == "blocked" or _is_held(snapshot, authority, waitpoint)
    blocker = snapshot.decision(waitpoint.decision_id) if is_held else None
    vote = None
    if blocker and present and (signer := Signer.find(session, authority.policy, key_file)):
        effect = f"Cancel {waitpoint.id}, so that {waitpoint.mission_id or 'the work'} may go on"
        said = {"verdict": "dismiss", "subject": waitpoint.id, "rationale": reason}
        vote = signer.vote_for(effect, blocker, noes_in(snapshot, authority), present, **said)
    with session.change() as draft:
        if vote:
            draft.add_vote(vote)
        close(draft, lookup.find(draft.before, Waitpoint, waitpoint.id), "canceled", reason)
        subject = f"waitpoint: cancel {waitpoint.id}"
        return draft.commit(subject, waitpoint.reason, reason, about=waitpoint.id)


def cancel_lifted(draft: Draft, approved: Decision) -> None:
    """Close the waitpoints that were blocked by the noes which this approval has lifted."""
    noes = noes_in(draft.after, draft.authority)
    for waitpoint in [one for one in draft.after.waiting.values() if one.status == "blocked"]:
        if noes.are_lifted(waitpoint.decision_id):
            close(draft, waitpoint, "canceled", f"{approved.id} has lifted the no.")


def _is_held(snapshot: Snapshot, authority: GoverningPolicy, waitpoint: Waitpoint) -> bool:
    unchanged = Change(snapshot, snapshot, authority)
    return bool(stops.holding_waitpoint(unchanged, waitpoint, datetime.now(UTC)))


def expire(session: Session, id: str | None) -> Outcome:
    """Close one lapsed waitpoint or, with no id, all of them."""
    with session.change() as draft:
        if id:
            due = [lookup.find(draft.before, Waitpoint, id)]
        else:
            due = [one for one in draft.before.waiting.values() if one.has_lapsed(draft.now)]
            due = [one for one in due if not _is_held(draft.before, draft.authority, one)]
        for waitpoint in due:
            close(draft, waitpoint, "expired")
        about = due[0].id if len(due) == 1 else None
        subject = f"waitpoint: expire {about or counted(len(due), 'waitpoint')}"
        return draft.commit(subject, *(one.reason for one in due), about=about)


def close(draft: Draft, waitpoint: Waitpoint, status: str, reason: str = "") -> None:
    draft.require_step(waitpoint.id, status)
    closed = {"released_by": draft.actor, "released_at": draft.now, "release_note": reason or None}
    draft.put(waitpoint.evolve(status=status, updated_at=draft.now, **closed))
