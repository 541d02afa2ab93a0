"""Steps that rest on an approval of exactly themselves."""

from dataclasses import dataclass

from git_agent.actions import decisions
from git_agent.actions.draft import Draft, Outcome
from git_agent.errors import Refused
from git_agent.records import lookup
from git_agent.records.decision import Decision, Gate
from git_agent.records.vote import Use
from git_agent.rules.approval import objection
from git_agent.text import command

_ASK = "add --request to this command to ask for the approval, then run it again without"


@dataclass(frozen=True)
class Permission:
    """Whether to ask for the approval or to use one. With neither, any that fits is used."""

    request: bool = False
    decision: str | None = None
    reason: str = ""
    id: str | None = None


def request(draft: Draft, prompt: str, gate: Gate, mission: str, permission: Permission) -> Outcome:
    """Drop what is drafted, and ask for it instead."""
    draft.after = draft.before
    for decision in draft.before.all(Decision):
        if decision.gate == gate and decision.status == "open":
            notice = f"{decision.id} asks for exactly this, and is still open"
            return Outcome(None, decision.id, decision, notices=[notice])
    question = f"{prompt}\n{permission.reason}".strip()
    asked = decisions.Request(question, "risk", gate, mission=mission, id=permission.id)
    return decisions.commit_request(draft, asked)


def spend(draft: Draft, gate: Gate, decision_id: str | None = None) -> Decision:
    """Mark an approval of the gate as used. Unlike the checker, this also reads the clock."""
    if decision_id:
        candidates = [lookup.find(draft.after, Decision, decision_id)]
    else:
        candidates = [decision for decision in draft.after.all(Decision) if decision.gate == gate]
    objections = []
    for decision in candidates:
        if decision.gate != gate:
            cause = f"{decision.id} is about {decision.gate.resource_ref}"
            raise Refused(f"{cause}, and this needs {gate.resource_ref}", _ASK)
        why = objection(decision, draft.after, draft.authority, draft.moment)
        if not why and not draft.after.is_used(decision.id):
            mark_used(draft, decision)
            return decision
        objections.append(why or f"{decision.id} has been used already")
    draft.require_legal(_ASK)
    raise Refused("; ".join(objections) or "no approval fits", _ASK, command("list", "decisions"))


def mark_used(draft: Draft, decision: Decision) -> None:
    draft.put(Use(schema_version=1, decision_id=decision.id, by=draft.actor, at=draft.now))
