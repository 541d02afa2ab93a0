"""Activate, block, resume, cancel and supersede a mission."""

from dataclasses import dataclass, replace
from pathlib import Path

from git_agent.board.draft import BoardDraft
from git_agent.board.publishing import Sharing
from git_agent.board.remote import latest_board
from git_agent.decisions import approvals, copies, requests, verdicts, voting, waitpoints
from git_agent.decisions.ask_and_sign import requester_for
from git_agent.errors import Refused
from git_agent.git.target import TipMoved
from git_agent.history import ids
from git_agent.missions import contracts
from git_agent.records import gate_subject, layout, lookup
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import resumption
from git_agent.records.mission import Mission, qualified
from git_agent.records.vote import Vote
from git_agent.rules.transitions import next_command
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer


def activate(session: Session, id: str) -> Outcome:
    return _become_active(session, id, "activate")


def resume(session: Session, id: str) -> Outcome:
    return _become_active(session, id, "resume")


def block(
    session: Session,
    id: str,
    wait: waitpoints.WaitpointOptions,
    decision_id: str | None,
    key_file: Path | None = None,
    present: Present | None = None,
) -> Outcome:
    """Wait for a decision that exists, or make the reason into a question of its own.

    An approver with a key signs the block. It is then a stop, which only a signature lifts.
    """
    with session.change() as draft:
        signer = Signer.find(session, draft.authority.policy, key_file) if present else None
        mission = ids.find(session.repo, draft.before, Mission, id)
        if not decision_id and signer and (kept := _unshared_stop(draft, mission, signer)):
            return voting.share(session.repo, kept, Sharing.IF_PUBLISHED)
        decision = _draft_block(draft, mission, wait, decision_id, signer)
        if not (signer and present and decision):
            return commit(draft, mission, "block", wait.reason or "")
    stop, blocked = Stop(draft, decision, signer, wait), draft
    vote = stop.sign(session, present)
    board = latest_board(session.repo)
    if board.is_published:
        return stop.share(vote, Sharing.IF_PUBLISHED)
    with session.change() as draft:
        if blocked.before.changed_paths(draft.before):
            raise TipMoved
        draft.after = draft.before.with_files(
            {path: blocked.after.file(path) for path in blocked.before.changed_paths(blocked.after)}
        )
        draft.add_vote(vote)
        outcome = commit(draft, mission, "block", wait.reason or "")
    more = stop.share(vote, Sharing.IF_PUBLISHED).notices if board.exists else ()
    return replace(outcome, notices=[*outcome.notices, *more])


@dataclass(frozen=True)
class Stop:
    """An approver's block of a mission, drafted but not yet signed."""

    draft: Draft
    decision: Decision
    """The question whose approval lifts it."""
    signer: Signer
    wait: waitpoints.WaitpointOptions

    def sign(self, session: Session, present: Present) -> Vote:
        answer = verdicts.Answer("stop", None, self.wait.reason or "", self.wait.expires_at)
        return verdicts.sign(session, self.signer, self.decision, self.draft.after, answer, present)

    def share(self, vote: Vote, sharing: Sharing) -> Outcome:
        """Put the signed stop on the board, with its question."""
        draft, decision = self.draft, self.decision
        assert draft.tip is not None
        is_open = decision.status == "open"
        asked = (
            [copies.copy_of(draft.repo, draft.after, decision, None, draft.tip)] if is_open else []
        )
        outcome = voting.share(draft.repo, vote, sharing, *asked)
        lift = f"to lift it: {command('approve', decision.id)}"
        return replace(outcome, record=decision, notices=[*outcome.notices, lift])


def draft_stop(session: Session, id: str, reason: str | None) -> Stop:
    """Draft a stop for a session with a passkey, as `block` does for a key."""
    wait = waitpoints.WaitpointOptions(reason)
    with session.change() as draft:
        signer = Signer.find(session, draft.authority.policy, None)
        mission = ids.find(session.repo, draft.before, Mission, id)
        decision = _draft_block(draft, mission, wait, None, signer)
    assert signer and decision, "a passkey's holder is a signer, whose block always asks"
    return Stop(draft, decision, signer, wait)


def _draft_block(
    draft: Draft,
    mission: Mission,
    wait: waitpoints.WaitpointOptions,
    decision_id: str | None,
    signer: Signer | None,
) -> Decision | None:
    """Block a mission in a draft, and return the decision that it newly waits for."""
    if not (signer and mission.status == "blocked"):
        move(draft, mission.id, "blocked")
    decision = ids.find(draft.repo, draft.before, Decision, decision_id) if decision_id else None
    awaited = {waitpoint.decision_id for waitpoint in draft.before.waiting_in(mission.id)}
    if decision is None and (wait.reason or signer or not awaited):
        decision = _ask_to_go_on(draft, mission, wait.reason, signer)
    if decision and decision.id not in awaited:
        waitpoints.hold(draft, decision, wait._replace(mission=mission.id))
    return decision


def _unshared_stop(draft: Draft, mission: Mission, signer: Signer) -> Vote | None:
    """Return this approver's stop of the mission, if a command was cut short before sharing it."""
    unshared = BoardDraft(draft.view.board).carried()
    stops = (one for one in unshared if isinstance(one, Vote) and one.statement.verdict == "stop")
    own = (one for one in stops if one.statement.approver == signer.name)
    return next((one for one in own if one.statement.question.gate == resumption(mission.id)), None)


def _ask_to_go_on(
    draft: Draft, mission: Mission, reason: str | None, signer: Signer | None
) -> Decision:
    """Ask whether the mission may go on, in a way that lets the signer answer it later."""
    gate = resumption(mission.id)
    if signer:
        draft.actor = requester_for(signer, signer.name, gate)
    question = reason or f"May {mission.id} ({mission.title}) go on?"
    return requests.ask(draft, requests.Request(question, "approval", gate, mission=mission.id))


def cancel(session: Session, id: str, permission: Permission) -> Outcome:
    with session.change() as draft:
        return _abandon(draft, move(draft, id, "canceled"), "cancel", permission)


def supersede(session: Session, id: str, by: str | None, permission: Permission) -> Outcome:
    with session.change() as draft:
        mission = move(draft, id, "superseded")
        successor = lookup.find(draft.before, Mission, by) if by else None
        if successor and successor.id == mission.id:
            raise Refused(f"{mission.id} cannot supersede itself", "give --by another mission")
        # The schema has no field for a successor, so the plan and the commit name it.
        if successor:
            permission = replace(
                permission, reason=f"Superseded by {successor.id}. {permission.reason}"
            )
        return _abandon(draft, mission, "supersede", permission)


def _become_active(session: Session, id: str, verb: str) -> Outcome:
    with session.change() as draft:
        earlier = lookup.find(draft.before, Mission, id)
        mission = move(draft, id, "active")
        if mission.lifecycle.exits(earlier.status)["active"] != verb:
            instead = next_command(mission.lifecycle, mission.id, earlier.status, "active")
            cause = f"{mission.id} is {earlier.status}, so there is nothing to {verb}"
            raise Refused(cause, instead)
        for section in draft.before.contract(mission.id).sections.values():
            for assertion in section.assertions if verb == "activate" else ():
                contracts.require_tracked(
                    draft, qualified(mission.id, section.milestone_id), assertion
                )
        return commit(draft, mission, verb)


def move(draft: Draft, id: str, status: str) -> Mission:
    mission = lookup.find(draft.before, Mission, id)
    draft.require_step(mission.id, status)
    draft.put(mission.evolve(status=status, updated_at=draft.now))
    return mission


def _abandon(draft: Draft, mission: Mission, verb: str, permission: Permission) -> Outcome:
    """End a mission unfinished. One that is under way on the default branch needs an approval."""
    gate, trunk = gate_subject.ending(verb, mission.id), draft.authority.trunk
    published = trunk.mission(mission.id) if trunk else None
    is_committed = published is not None and published.status != "draft"
    if permission.request and (is_committed or mission.status != "draft"):
        prompt = f"{verb.capitalize()} {mission.id} ({mission.title}), and give up its contract?"
        return approvals.request(draft, prompt, gate, mission.id, permission)
    if permission.request:
        return approvals.not_needed(mission.id)
    if is_committed and not (permission.decision or draft.before.decisions_about(gate)):
        cause = f"{mission.id} is under way, so it takes an approved decision to {verb} it"
        raise Refused(cause, command("mission", verb, mission.id, "--request"))
    if is_committed or permission.decision:
        approvals.permit(draft, gate, permission)
    ended = f"{mission.id} has ended."
    for waitpoint in draft.before.waiting_in(mission.id):
        if waitpoint.status == "pending":
            waitpoints.close(draft, waitpoint, "canceled", ended)
        asked = draft.after.decision(waitpoint.decision_id)
        if asked and asked.status == "open" and asked.gate == resumption(mission.id):
            requests.move(draft, asked, "canceled", rationale=ended)
    return commit(draft, mission, verb, permission.reason)


def commit(draft: Draft, mission: Mission, verb: str, note: str = "") -> Outcome:
    draft.add_note(layout.plan_page(mission.id), verb, note)
    return draft.commit(f"mission: {verb} {mission.id}", mission.title, note, about=mission.id)
