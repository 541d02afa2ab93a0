"""Keep work held up once a person has stopped or refused it, whatever the records say."""

from collections.abc import Iterator
from datetime import datetime

from git_agent.records import layout
from git_agent.records.gate_subject import resumed, resumption
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot, successors
from git_agent.records.vote import NOES, Question, Statement, Vote
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import AUTHORITY
from git_agent.rules.finding import Finding
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.noes import No, noes_in
from git_agent.rules.rule import Rule, Scope
from git_agent.text import command

STOPPED = Rule(
    "stopped",
    Scope.GATE,
    "A stopped mission passes and completes nothing, and a refused waitpoint goes on waiting, "
    "until an approver lifts the no.",
)


@AUTHORITY.add(order=4)
def check(change: Change) -> Iterator[Finding]:
    now = change.time
    for move in change.moves_of(Waitpoint):
        if not _still_waits(change, move):
            for no in holding_waitpoint(change, move.before or move.after, now)[:1]:
                cause = f"{no}, so {move.id} cannot be {move.target} unless an approver signs"
                fix = (
                    f"an approver runs: {command('waitpoint', 'cancel', move.id, '--key', 'FILE')}"
                )
                yield move.finding(STOPPED, cause, fix)
    for step in change.moves:
        is_resumed = (step.source, step.target) == ("blocked", "active")
        is_finished = step.is_step and step.target in ("passed", "completed")
        if isinstance(step.after, Mission | Milestone) and (is_resumed or is_finished):
            mission_id = step.id.partition("/")[0]
            for no in holding_mission(change, mission_id, now, step.target == "completed")[:1]:
                cause = f"{step.id} cannot be {step.target} while {mission_id} is stopped: {no}"
                yield step.finding(STOPPED, cause, way_on(change.after, no, mission_id))


def holding_waitpoint(change: Change, waitpoint: Waitpoint, now: datetime) -> list[No]:
    """Return the noes that hold a waitpoint up, and that nobody has lifted."""
    noes = noes_in(change.after, change.authority)
    found = [*noes.blocking(waitpoint.id), *_behind(change.before, change.authority, waitpoint.id)]
    return [
        no
        for no in found
        if _is_in_force(no, now) and not noes.is_dismissed(no, waitpoint.id)
        if not noes.is_lifted(no)
    ]


def holding_mission(
    change: Change, id: str, now: datetime, is_completing: bool = False
) -> list[No]:
    """Return the stops on a mission. Any refused waitpoint holds up its completion."""
    noes, earlier = noes_in(change.after, change.authority), change.before.mission(id)
    found = [
        no
        for no in noes.blocking(id)
        if _is_in_force(no, now) and not noes.is_dismissed(no) and not noes.is_lifted(no)
    ]
    if is_completing or (earlier and earlier.status == "blocked"):
        for waitpoint in change.before.waiting_in(id):
            found += holding_waitpoint(change, waitpoint, now)
    return found


def _behind(snapshot: Snapshot, authority: GoverningPolicy, waitpoint_id: str) -> Iterator[No]:
    """Yield the noes on the decision that a waitpoint waits for on the old tip."""
    waitpoint = snapshot.waiting.get(layout.waitpoint(waitpoint_id))
    decision = snapshot.decision(waitpoint.decision_id) if waitpoint else None
    if not waitpoint or not decision:
        return
    noes = noes_in(snapshot, authority)
    line = dict.fromkeys(noes.leading_to(decision.id))
    for no in noes.to_show(decision):
        if no.statement.verdict in NOES and no.decision_id in line:
            yield no
    # A name proves nothing, but a false one can only hold work up. So a person's block binds
    # once it has landed, even if their key was not at hand, or their question has been replaced.
    mission = snapshot.mission(waitpoint.mission_id)
    is_blocked = mission and mission.status == "blocked"
    for one in filter(None, map(snapshot.decision, line if is_blocked else [decision.id])):
        if not (resumed(one.gate) and authority.policy.named(one.requested_by)):
            continue
        said = Statement(
            question=Question.of(decision, authority.policy.project),
            round=0,
            verdict="stop",
            rationale=one.prompt,
            approver=one.requested_by,
            at=one.created_at,
            expires_at=waitpoint.expires_at,
        )
        unsigned = Vote(schema_version=1, statement=said, signature=None)
        yield No(unsigned, noes.subject_of(decision.gate))


def _is_in_force(no: No, now: datetime) -> bool:
    said = no.statement
    return not (said.verdict == "stop" and said.expires_at and instant(said.expires_at) <= now)


def _still_waits(change: Change, move: Move[Waitpoint]) -> bool:
    """Return whether the change keeps the waitpoint's hold, or ends it in an allowed way."""
    old, new = move.before or move.after, move.after
    if new.is_waiting:
        is_passed_on = new.decision_id in successors(change.after, old.decision_id or "")
        # The gate is what makes a person's question a stop.
        asked = change.after.decision(old.decision_id)
        keeps_gate = not resumed(old.gate) or (asked is not None and asked.gate == old.gate)
        return is_passed_on and keeps_gate and new.mission_id == old.mission_id
    if move.source == move.target:
        return True
    # Ending a mission that is under way takes an approval of its own.
    earlier, later = (side.mission(old.mission_id) for side in (change.before, change.after))
    was_under_way = earlier is not None and earlier.status in ("active", "blocked")
    if was_under_way and later and later.status in ("canceled", "superseded"):
        return True
    # A release is final, so after opposed verdicts a new waitpoint stands in for it.
    asked_again = successors(change.after, new.decision_id or "")[1:]
    return move.target == "released" and any(
        one.decision_id in asked_again and one.mission_id == old.mission_id
        for one in change.after.waiting.values()
    )


def way_on(snapshot: Snapshot, no: No, mission_id: str) -> str:
    """Return the fix for a stopped mission."""
    decision = snapshot.decision(successors(snapshot, no.decision_id)[-1])
    if decision and decision.status == "open":
        return f"an approver runs: {command('approve', decision.id)}"
    if decision is None and no.statement.verdict == "stop":
        return f"wait until an approver lifts it: {command('wait', no.decision_id, '--fetch')}"
    gate = resumption(mission_id)
    asking = ("--action", gate.action, "--resource", gate.resource_ref)
    return f"ask to go on: {command('ask', 'QUESTION', *asking)}"
