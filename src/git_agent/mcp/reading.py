"""Tools that change no record."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any

import anyio.from_thread
from click import unstyle
from pydantic import Field

from git_agent.decisions import wait as waiting
from git_agent.history.project import Project
from git_agent.history.standing import Standing
from git_agent.log import listing
from git_agent.missions.ready import candidates
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.records.derived import as_shown
from git_agent.rules import objection
from git_agent.views.resume import resume as briefing
from git_agent.views.show import page
from git_agent.views.status import status as overview
from git_agent.write.session import Session


def resume(session: Session, mission: str | None = None) -> dict[str, Any]:
    """Start here: the goal, state, decisions, failing assertions, last handoff and next step."""
    return briefing(Project(session.repo), mission, session.actor, datetime.now(UTC)).as_json()


def status(session: Session) -> dict[str, Any]:
    """Each mission's progress, blockers and next step, and the questions that are open."""
    project = Project(session.repo)
    tip = project.tip()
    legal, authority = project.state(tip).legal, project.authority(tip)
    return overview(legal, authority, datetime.now(UTC), session.actor).as_json()


def next_(session: Session, mission: str | None = None) -> dict[str, Any]:
    """The milestones that are ready for you, and that nobody has started elsewhere."""
    project = Project(session.repo)
    found = candidates(project, project.tip(), session.actor, mission, datetime.now(UTC))
    return {
        "ready": [one.as_json() for one in found if not one.taken],
        "taken": {one.id: one.taken for one in found if one.taken},
    }


def show(session: Session, id: str) -> dict[str, Any]:
    """One record, such as D-x, M-x or M-x/MS-001, with a page of its votes or evidence."""
    project = Project(session.repo)
    tip = project.tip()
    id, record = lookup.find_any(project.state(tip).legal, id)
    text = unstyle("\n".join(page(project, tip, id, session.actor, datetime.now(UTC))))
    answer: dict[str, Any] = {"id": id, "record": as_shown(record).as_json(), "page": text}
    if not isinstance(record, Decision):
        return answer
    standing = Standing.at(project, tip, record, datetime.now(UTC))
    return answer | objection.as_json(standing.objections)


def list_(
    session: Session,
    kind: Annotated[str, Field(description="decisions, missions, milestones, runs and so on")],
    status: str | None = None,
    mission: str | None = None,
    limit: Annotated[int, Field(ge=1)] = 50,
) -> dict[str, Any]:
    """The latest records of one kind, oldest first, with how many there are in all."""
    project, kind = Project(session.repo), listing.kind_named(kind)
    states = listing.states_named([status] if status else [], [kind])
    rows = listing.listing(project, project.tip(), [kind], states, mission).rows
    records = [
        {
            "id": row.id,
            **row.as_json(),
            **(objection.as_json(row.objections) if row.objections else {}),
        }
        for row in rows[-limit:]
    ]
    return {"total": len(rows), "records": records}


def wait(
    session: Session,
    id: str,
    timeout: Annotated[float, Field(ge=0, le=3_600, description="In seconds.")] = 45,
    fetch: Annotated[bool, Field(description="Keep fetching the remote meanwhile.")] = False,
) -> dict[str, Any]:
    """Wait for the verdict on a decision or a waitpoint. Go on only if `ok` is true.

    If `outcome` is `timeout`, there is no verdict yet: call this again.
    """
    warnings: list[str] = []
    ending = waiting.wait(
        session.repo, id, waiting.WaitOptions(timeout, fetch, warnings.append, _nap)
    )
    return {**ending.as_json(), "warnings": warnings}


def _nap(seconds: float) -> None:
    anyio.from_thread.check_cancelled()
    time.sleep(seconds)


TOOLS = (resume, status, next_, show, list_, wait)
