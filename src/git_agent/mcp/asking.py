"""Tools that put a question to a person. None answers one."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from git_agent.decisions import requests, subjects, waitpoints
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.errors import BadUsage
from git_agent.missions import milestones, missions
from git_agent.records.decision import Action, DecisionType, Gate
from git_agent.records.model import timestamp
from git_agent.write.permission import Permission
from git_agent.write.session import Session

Seconds = Annotated[
    float | None, Field(gt=0, le=10**9, description="Seconds until the waitpoint lapses.")
]


def decision_request(
    session: Session,
    prompt: str,
    action: Annotated[Action | None, Field(description="What an approval allows.")] = None,
    resource: Annotated[str | None, Field(description="What it allows that on.")] = None,
    proposal: Annotated[str | None, Field(description="A committed file to ask about.")] = None,
    merge_into: Annotated[str | None, Field(description="A branch to merge HEAD into.")] = None,
    release: Annotated[str | None, Field(description="A tag to release HEAD as.")] = None,
    options: Annotated[list[str] | None, Field(description="Two or more answers.")] = None,
    type: DecisionType | None = None,
    mission: str | None = None,
    task: str | None = None,
    wait: Annotated[bool, Field(description="Also make a waitpoint.")] = False,
    expires_in: Seconds = None,
    id: str | None = None,
) -> dict[str, Any]:
    """Ask a person about one exact thing, and commit the question.

    Give `action` with `resource`, or one of `proposal`, `merge_into` and `release`.
    """
    path = proposal and session.repo.path_from_top(proposal)
    named = {"proposal": path, "merge": merge_into, "release": release}
    given = [subjects.Subject(scheme, name) for scheme, name in named.items() if name]
    if len(given) + bool(action) != 1 or bool(action) != bool(resource):
        raise BadUsage("give action with resource, or one of proposal, merge_into and release")
    with session.change() as draft:
        if given:
            gate = subjects.gate_for(draft, given[0])
        else:
            gate = Gate.model_validate({"action": action, "resource_ref": resource})
        kind = type or subjects.type_for(gate)
        asked = requests.Request(prompt, kind, gate, options or (), mission, task, id)
        hold = WaitpointOptions(expires_at=_deadline(expires_in)) if wait or expires_in else None
        return requests.commit_request(draft, asked, hold).as_json()


def decision_reopen(
    session: Session, id: str, prompt: str | None = None, options: list[str] | None = None
) -> dict[str, Any]:
    """Ask again, after a request for revision."""
    return requests.reopen(session, id, prompt, options or ()).as_json()


def decision_cancel(session: Session, id: str, reason: str = "") -> dict[str, Any]:
    """Withdraw a question that has no verdict."""
    return requests.cancel(session, id, reason).as_json()


def mission_block(
    session: Session, id: str, question: str, expires_in: Seconds = None
) -> dict[str, Any]:
    """Stop a mission until a person answers. This makes the decision and the waitpoint."""
    return missions.block(
        session, id, WaitpointOptions(question, _deadline(expires_in)), None
    ).as_json()


def milestone_waive(
    session: Session,
    id: str,
    request: Annotated[bool, Field(description="Ask for the approval that it needs.")] = False,
    reason: str = "",
) -> dict[str, Any]:
    """Do without a milestone. Unless it is optional, call this with `request` and wait first."""
    return milestones.waive(session, id, Permission(request, reason=reason)).as_json()


def waitpoint_expire(session: Session) -> dict[str, Any]:
    """Close every waitpoint whose time is up."""
    return waitpoints.expire(session, None).as_json()


def _deadline(seconds: float | None) -> str | None:
    return timestamp(datetime.now(UTC) + timedelta(seconds=seconds)) if seconds else None


TOOLS = (
    decision_request,
    decision_reopen,
    decision_cancel,
    mission_block,
    milestone_waive,
    waitpoint_expire,
)
