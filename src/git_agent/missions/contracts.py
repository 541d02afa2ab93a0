"""Edit assertions and milestones. An edit that weakens a contract needs an approval."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from git_agent.decisions import approvals
from git_agent.errors import Refused
from git_agent.missions.plan_file import PlannedAssertion
from git_agent.missions.present_code import fork_point
from git_agent.records import layout, lookup
from git_agent.records.contract import Assertion, Section
from git_agent.records.mission import qualified
from git_agent.records.renumbering import next_number
from git_agent.records.snapshot import Snapshot
from git_agent.rules import pins
from git_agent.rules.contract import CONTRACT_WEAKENED
from git_agent.rules.weakening import Weakening, gate_for, weakenings
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session


class MilestoneEdit(NamedTuple):
    texts: Mapping[str, str]
    needs: Sequence[str] = ()
    unneeded: Sequence[str] = ()
    optional: bool | None = None


class AssertionEdit(NamedTuple):
    fields: Mapping[str, object]
    pins: Sequence[str] = ()
    """Each is pinned as it is committed now."""
    unpins: Sequence[str] = ()


def add(session: Session, subject: str, planned: PlannedAssertion) -> Outcome:
    with session.change() as draft:
        mission_id, section = _section(draft, subject)
        # A number that old evidence still carries is not given out again.
        results = draft.before.evidence(mission_id, section.milestone_id).results
        taken = [*section.by_id, *(result.assertion_id for result in results)]
        added = planned.numbered(next_number("VC", taken))
        id = qualified(mission_id, section.milestone_id)
        if added.id in section.by_id:
            cause = f"{id} has {added.id} already"
            raise Refused(cause, command("show", id), "choose another --id")
        if (mission := draft.before.mission(mission_id)) and mission.status != "draft":
            require_tracked(draft, id, added)
        _put(draft, mission_id, section.evolve(assertions=[*section.assertions, added]))
        draft.details["assertion_id"] = added.id
        return draft.commit(f"contract: add {added.id} to {id}", added.text, about=id)


def edit(
    session: Session,
    subject: str,
    which: str,
    changes: AssertionEdit,
    permission: Permission,
) -> Outcome:
    with session.change() as draft:
        mission_id, section = _section(draft, subject)
        id = qualified(mission_id, section.milestone_id)
        edited = find_assertion(section, id, which).evolve(**changes.fields)
        named, dropped = (edited.evolve(pins=one).pins for one in (changes.pins, changes.unpins))
        if unknown := [path for path in dropped if path not in edited.pins]:
            cause = f"{unknown[0]} is not among the pins of {edited.id}"
            raise Refused(cause, "a script stays pinned for as long as the command runs it")
        base = fork_point(session) if named else draft.before
        known = [*pins.scripts(edited, base), *edited.pins]
        more = [path for path in dict.fromkeys(named) if not _is_within(path, known)]
        require_tracked(draft, id, edited.evolve(pins=more))
        edited = edited.evolve(pins=[one for one in (*edited.pins, *more) if one not in dropped])
        if edited != section.by_id[edited.id]:
            assertions = list({**section.by_id, edited.id: edited}.values())
            _put(draft, mission_id, section.evolve(assertions=assertions))
        changed = _changed_pins(draft, base, mission_id, named) if named else []
        return _commit(draft, id, f"contract: edit {edited.id} of {id}", permission, changed)


def remove(session: Session, subject: str, which: str, permission: Permission) -> Outcome:
    with session.change() as draft:
        mission_id, section = _section(draft, subject)
        id = qualified(mission_id, section.milestone_id)
        removed = find_assertion(section, id, which)
        kept = [assertion for assertion in section.assertions if assertion is not removed]
        _put(draft, mission_id, section.evolve(assertions=kept))
        return _commit(draft, id, f"contract: remove {removed.id} of {id}", permission)


def edit_milestone(
    session: Session, typed: str, changes: MilestoneEdit, permission: Permission
) -> Outcome:
    with session.change() as draft:
        mission, milestone = lookup.find_milestone(draft.before, typed)
        added = [lookup.milestone_id_in(mission, one) for one in changes.needs]
        dropped = {lookup.milestone_id_in(mission, one) for one in changes.unneeded}
        needs = [id for id in dict.fromkeys([*milestone.depends_on, *added]) if id not in dropped]
        draft.put(mission.with_milestone(milestone.evolve(**changes.texts, depends_on=needs)))
        if changes.optional is not None:
            section = draft.before.contract(mission.id).section(milestone.id)
            _put(draft, mission.id, section.evolve(optional=changes.optional))
        id = qualified(mission.id, milestone.id)
        return _commit(draft, id, f"milestone: edit {id}", permission)


def drop_milestone(session: Session, typed: str, permission: Permission) -> Outcome:
    """Remove a milestone. Its page stays, since a person may have written in it."""
    with session.change() as draft:
        mission, dropped = lookup.find_milestone(draft.before, typed)
        if len(mission.milestones) == 1:
            cause = f"{dropped.id} is the only milestone of {mission.id}, and a mission needs one"
            raise Refused(cause, command("mission", "cancel", mission.id))
        kept = [
            one.evolve(depends_on=[id for id in one.depends_on if id != dropped.id])
            if dropped.id in one.depends_on
            else one
            for one in mission.milestones
            if one is not dropped
        ]
        contract = draft.before.contract(mission.id)
        sections = [one for one in contract.milestones if one.milestone_id != dropped.id]
        draft.put(mission.evolve(milestones=kept), contract.evolve(milestones=sections))
        draft.remove(layout.evidence(mission.id, dropped.id))
        subject = f"milestone: remove {qualified(mission.id, dropped.id)}"
        return _commit(draft, mission.id, subject, permission)


def find_assertion(section: Section, subject: str, typed: str) -> Assertion:
    what = f"assertion of {subject} named"
    id = lookup.match(typed, section.by_id, what, command("show", subject))
    return section.by_id[id]


def require_tracked(draft: Draft, subject: str, assertion: Assertion) -> None:
    """Refuse a pin that names nothing, since a mistyped one would protect nothing."""
    for path in assertion.pins:
        if draft.before.tree.find(path) is None:
            cause = f"{assertion.id} of {subject} pins {path}, which is not committed"
            raise Refused(cause, "commit it first, or give its path from the top of the work tree")


def _is_within(path: str, pinned: Sequence[str]) -> bool:
    return any(f"{path}/".startswith(f"{pin}/") for pin in pinned)


def _changed_pins(
    draft: Draft, base: Snapshot, mission_id: str, named: Sequence[str]
) -> list[Weakening]:
    """Return this branch's changes to the named files, where the default branch pins them."""
    published, mission = base.mission(mission_id), draft.after.mission(mission_id)
    if not (published and mission and draft.authority.policy.needs_signatures):
        return []
    changes = [] if published.status == "draft" else pins.changes(base, draft.after, mission)
    return [one for one, _, _ in changes if _is_within(one.path or "", named)]


def _section(draft: Draft, subject: str) -> tuple[str, Section]:
    mission, milestone_id = lookup.find_section(draft.before, subject)
    return mission.id, draft.before.contract(mission.id).section(milestone_id)


def _put(draft: Draft, mission_id: str, section: Section) -> None:
    draft.put(draft.after.contract(mission_id).with_section(section))


def _commit(
    draft: Draft,
    about: str,
    subject: str,
    permission: Permission,
    changed_pins: Sequence[Weakening] = (),
) -> Outcome:
    """Commit the edit. If it weakens the contract, use an approval or ask for one."""
    mission = draft.after.mission(about.partition("/")[0])
    assert mission is not None
    lowered = [*weakenings(draft.before, draft.after, mission), *changed_pins]
    spelled = [str(one) for one in lowered]
    if lowered and permission.request:
        draft.require_legal_but_for(CONTRACT_WEAKENED)
        prompt = "\n".join([f"Change the contract of {mission.id}?", *spelled])
        return approvals.request(draft, prompt, gate_for(lowered), mission.id, permission)
    if permission.request:
        return approvals.not_needed(about)
    if lowered:
        approvals.permit(draft, gate_for(lowered), permission)
    return draft.commit(subject, *spelled, permission.reason, about=about)
