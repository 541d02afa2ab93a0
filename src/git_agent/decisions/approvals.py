"""Ask for, find and use the approval that one exact step needs."""

from collections.abc import Iterable, Iterator

from git_agent.decisions import requests
from git_agent.errors import Refused
from git_agent.git.target import TipMoved
from git_agent.records import lookup
from git_agent.records.decision import Decision, Gate
from git_agent.records.snapshot import Snapshot
from git_agent.rules.approval import ApprovalStatus
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome
from git_agent.write.permission import Permission


class SignatureWanted(Exception):
    """Carries a request out of the lock, since nobody signs while that is held."""

    def __init__(self, asked: requests.Request) -> None:
        self.asked = asked


def request(draft: Draft, prompt: str, gate: Gate, mission: str, permission: Permission) -> Outcome:
    """Discard the drafted change, and commit a request for its approval instead."""
    draft.after = draft.before
    question = f"{prompt}\n{permission.reason}".strip()
    asked = requests.Request(question, "risk", gate, mission=mission, id=permission.id)
    if permission.will_sign:
        if any(usable(draft, draft.before.decisions_about(gate))):
            return not_needed(mission)
        raise SignatureWanted(asked)
    if waiting := still_open(draft.before, gate):
        notice = f"{waiting.id} asks for exactly this, and is still open"
        return Outcome(None, waiting.id, waiting, notices=[notice])
    return requests.commit_request(draft, asked)


def still_open(snapshot: Snapshot, gate: Gate) -> Decision | None:
    """Return an open decision about exactly this gate, if there is one."""
    asking = (one for one in snapshot.decisions_about(gate) if one.status == "open")
    return next(asking, None)


def status_in(draft: Draft, decision: Decision) -> ApprovalStatus:
    return ApprovalStatus(decision, draft.after, draft.authority, draft.moment)


def usable(draft: Draft, decisions: Iterable[Decision]) -> Iterator[Decision]:
    """Yield those of the decisions whose approval holds."""
    return (one for one in decisions if not status_in(draft, one).why_not_proceed())


def use_if_approved(draft: Draft, gate: Gate) -> Decision | None:
    """Mark an approval of the gate as used and return it, if there is one."""
    if approved := next(usable(draft, draft.before.decisions_about(gate)), None):
        draft.mark_used(approved)
    return approved


def ask_once(draft: Draft, asked: requests.Request) -> Decision:
    """Add the request to the draft, unless an open decision asks for the same thing."""
    return still_open(draft.before, asked.gate) or requests.ask(draft, asked)


def not_needed(about: str) -> Outcome:
    return Outcome(None, about, notices=["this needs no approval; run it without --request"])


def permit(draft: Draft, gate: Gate, permission: Permission) -> None:
    """Use the approval that was signed for this very command, or else one that is recorded."""
    if permission.enter is None:
        spend(draft, gate, permission.decision)
        return
    is_used, signed = permission.enter(draft), draft.after.decision(permission.decision)
    if not (is_used and signed and signed.gate == gate):
        raise TipMoved


def spend(draft: Draft, gate: Gate, decision_id: str | None = None) -> Decision:
    """Mark an approval of the gate as used, or refuse and say how to get one."""
    if decision_id:
        candidates = [lookup.find(draft.after, Decision, decision_id)]
    else:
        candidates = draft.after.decisions_about(gate)
    objections = []
    for decision in candidates:
        if decision.gate != gate:
            cause = f"{decision.id} is about {decision.gate.resource_ref}"
            raise Refused(f"{cause}, and this needs {gate.resource_ref}", _way_out(draft, gate))
        why = status_in(draft, decision).why_not_proceed()
        if why is None:
            draft.mark_used(decision)
            return decision
        objections.append(why)
    # The checker names the rule and the line. It has no clock, so an expiry is told from here.
    if not any(status_in(draft, one).cause_of("expired") for one in candidates):
        draft.require_legal()
    raise Refused("; ".join(objections) or "no approval fits", _way_out(draft, gate))


def _way_out(draft: Draft, gate: Gate) -> str:
    if approved := next(usable(draft, draft.after.decisions_about(gate)), None):
        return f"run this with --decision {approved.id}"
    if waiting := still_open(draft.after, gate):
        return f"an approver runs: {command('approve', waiting.id)}"
    return "to ask for the approval, run this with --request and no --decision"
