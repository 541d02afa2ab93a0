"""Assign, block, fail and waive a milestone.

Each step changes only that milestone's lines in mission.json, so that branches merge.
"""

from git_agent.decisions import approvals
from git_agent.missions import results_page
from git_agent.missions.claims import Claims
from git_agent.records import gate_subject, layout, lookup
from git_agent.records.mission import Milestone, qualified
from git_agent.rules.milestone import MILESTONE_WAIVER
from git_agent.write.draft import Draft, Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session


def assign(session: Session, id: str, owner: str | None) -> Outcome:
    with session.change() as draft:
        mission, milestone = lookup.find_milestone(draft.before, id)
        draft.put(mission.with_milestone(milestone.evolve(owner=owner)))
        id = qualified(mission.id, milestone.id)
        return draft.commit(f"milestone: assign {id} to {owner or 'nobody'}", about=id)


def block(session: Session, id: str, reason: str = "") -> Outcome:
    with session.change() as draft:
        return commit(draft, move(draft, id, "blocked"), "block", reason)


def fail(session: Session, id: str, reason: str = "") -> Outcome:
    with session.change() as draft:
        return commit(draft, move(draft, id, "failed"), "fail", reason)


def waive(session: Session, id: str, permission: Permission) -> Outcome:
    with session.change() as draft:
        mission, milestone = lookup.find_milestone(draft.before, id)
        id = move(draft, id, "waived", completed_at=draft.now)
        if permission.request:
            draft.require_legal_but_for(MILESTONE_WAIVER)
            prompt = f"Waive {id} ({milestone.title})?"
            return approvals.request(draft, prompt, gate_subject.waiver(id), mission.id, permission)
        is_optional = draft.before.contract(mission.id).section(milestone.id).optional
        if permission.decision or not is_optional:
            approvals.permit(draft, gate_subject.waiver(id), permission)
        return commit(draft, id, "waive", permission.reason)


def move(draft: Draft, typed: str, status: str, **changes: object) -> str:
    """Take one step, and return the milestone's full id."""
    mission, milestone = lookup.find_milestone(draft.after, typed)
    id = qualified(mission.id, milestone.id)
    draft.require_step(id, status)
    draft.put(mission.with_milestone(milestone.evolve(status=status, **changes)))
    return id


def commit(draft: Draft, id: str, verb: str, note: str = "") -> Outcome:
    _, milestone = draft.after.locate(id)
    assert isinstance(milestone, Milestone)
    if verb != "start":
        draft.notices += Claims(draft.view).losses()
    if verb in ("pass", "fail"):
        results_page.add_result(draft, id.partition("/")[0], milestone)
    draft.add_note(layout.milestone_page(*id.split("/")), verb, note)
    return draft.commit(f"milestone: {verb} {id}", milestone.title, note, about=id)
