"""Leave work to another agent, and take it up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from git_agent.errors import BadUsage, Refused
from git_agent.missions import claim_milestone
from git_agent.records import lookup
from git_agent.records.handoff import Handoff, Recipient, Sender
from git_agent.records.mission import Mission, qualified
from git_agent.records.run import HANDOFF_ACCEPTED, HANDOFF_CREATED, Event
from git_agent.runs import queries, runs
from git_agent.runs.handoff_facts import HandoffFacts
from git_agent.runs.runs import shorten_paths
from git_agent.text import command, same_name
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


@dataclass(frozen=True)
class HandoffOptions:
    """The parts of a handoff that its sender supplies."""

    subject: str | None = None
    next_action: str = ""
    to: str = "any agent"
    for_human: bool = False
    constraints: Sequence[str] = ()
    failures: Sequence[str] = ()
    model: str = "unknown"
    task: str | None = None
    id: str | None = None


def create(session: Session, note: HandoffOptions) -> Outcome:
    with session.change() as draft:
        mission_id, milestone_id = queries.subject_of(draft.before, note.subject, draft.actor)
        known = HandoffFacts(
            draft.repo, draft.before, draft.authority, mission_id, milestone_id, draft.actor
        )
        prose, id = partial(shorten_paths, draft.repo), draft.new_id(Handoff, note.id)
        next_action = prose(note.next_action).strip() or known.next_step
        if not next_action:
            cause = "a handoff needs a next step, and no mission here gives one"
            raise BadUsage(cause, "say it with --next TEXT")
        handoff = Handoff.model_validate(
            {
                "schema_version": 1,
                "handoff_id": id,
                "mode": "HUMAN_RESUME" if note.for_human else "AGENT_RESUME",
                "from": Sender(agent_id=draft.actor, model=note.model),
                "to": Recipient(role=note.to, model_pref=[], required_capabilities=[]),
                "task_id": note.task or known.task or id,
                "mission_id": mission_id,
                "task_progress": known.progress,
                "artifacts": known.artifacts,
                "next_action": next_action,
                "constraints": [prose(one) for one in note.constraints],
                "verification": known.verification([prose(one) for one in note.failures]),
                "produced_at": draft.now,
            }
        )
        draft.put(handoff)
        if (run := runs.current(draft)) and run.mission_id == mission_id:
            runs.amend(draft, run, _event(draft, HANDOFF_CREATED, handoff))
            draft.notices.append(f"{run.id} is still running; {command('run', 'finish')} ends it")
        if known.has_uncommitted_code:
            draft.notices.append("the work tree has uncommitted changes, which no handoff carries")
        return draft.commit(f"handoff: create {id}", next_action, about=id)


def accept(session: Session, id: str, run_id: str | None = None) -> Outcome:
    """Begin a run that names the handoff, and take over the milestones that it leaves."""
    with session.change() as draft:
        handoff = lookup.find(draft.before, Handoff, id)
        if earlier := queries.acceptance_of(draft.before, handoff.id):
            cause = f"{handoff.id} was accepted by {earlier.agent_id}, in {earlier.id}"
            if same_name(earlier.agent_id, draft.actor):
                notices = [cause, *_move_claims(draft, handoff)]
                return Outcome(None, earlier.id, earlier, notices=notices)
            raise Refused(cause, command("next"))
        if mission := draft.before.mission(handoff.mission_id):
            _take_over(draft, mission, handoff)
        task = None if handoff.task_id == handoff.mission_id else handoff.task_id
        options = runs.RunOptions(activity=handoff.next_action, task=task, id=run_id)
        run = runs.begin(draft, options, handoff.mission_id, None)
        runs.amend(draft, run, _event(draft, HANDOFF_ACCEPTED, handoff))
        draft.notices.append(f"{command('show', handoff.id)} has all that was left for you")
        outcome = draft.commit(f"handoff: accept {handoff.id}", handoff.next_action, about=run.id)
        return replace(outcome, notices=[*outcome.notices, *_move_claims(draft, handoff)])


def _move_claims(draft: Draft, handoff: Handoff) -> list[str]:
    """Claim for this branch the milestones that the handoff has left to the actor."""
    mission = draft.after.mission(handoff.mission_id)
    own = queries.under_way(mission, draft.actor) if mission else []
    taken = [
        one
        for one in own
        if mission and handoff.task_id in (mission.id, qualified(mission.id, one.id))
    ]
    sender = handoff.sender.agent_id
    return claim_milestone.hand_over(draft, mission, taken, sender) if mission and taken else []


def _take_over(draft: Draft, mission: Mission, handoff: Handoff) -> None:
    if mission.is_over:
        cause = f"{mission.id} is {mission.status}, so nothing is left to take over"
        raise Refused(cause, command("next"))
    sender = handoff.sender.agent_id
    named = [one for one in mission.milestones if qualified(mission.id, one.id) == handoff.task_id]
    for milestone in named or queries.under_way(mission, sender):
        owner = milestone.owner or sender
        if not milestone.is_done and same_name(owner, sender):
            mission = mission.with_milestone(milestone.evolve(owner=draft.actor))
            draft.put(mission)
        elif not milestone.is_done and not same_name(owner, draft.actor):
            draft.notices.append(f"{qualified(mission.id, milestone.id)} stays with {owner}")


def _event(draft: Draft, type: str, handoff: Handoff) -> Event:
    message = f"{handoff.id}, from {handoff.sender.agent_id}"
    fields = {"type": type, "message": message, "handoff_id": handoff.id, "at": draft.now}
    return Event.model_validate(fields)
