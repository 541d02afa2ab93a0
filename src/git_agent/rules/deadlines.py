"""Check deadlines by the server's clock and by signed times, since a commit can claim any time."""

from collections.abc import Iterator
from datetime import datetime

from git_agent.records import gate_subject
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject
from git_agent.records.model import timestamp
from git_agent.records.vote import Use
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.change import Change
from git_agent.rules.checks import AUTHORITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.tally import Tally
from git_agent.text import command

WAITPOINT_CLOCK = Rule(
    "waitpoint-clock",
    Scope.GATE,
    "A waitpoint expires by the server's clock, and is released only by votes signed in time.",
)

_REDO = "set your clock right, drop the commit that does this, and take the step again"


def check_waitpoints(change: Change, now: datetime) -> Iterator[Finding]:
    for move in change.moves_of(Waitpoint):
        waitpoint = move.after
        if move.enters("expired") and not waitpoint.has_lapsed(timestamp(now)):
            cause = f"{move.id} has until {waitpoint.expires_at}, and it is {timestamp(now)} here"
            yield move.finding(WAITPOINT_CLOCK, cause, _REDO)
        elif move.enters("released") and _was_approved_late(change, waitpoint):
            cause = f"{move.id} expired at {waitpoint.expires_at}, before its quorum had signed"
            yield move.finding(WAITPOINT_CLOCK, cause, _REDO)
        elif move.enters("released") and (name := _lapsed_backer(change, waitpoint)):
            cause = f"{move.id} rests on the approval of {name}, who is no longer an approver"
            fix = "drop the commit that releases it, and have another approver answer"
            yield move.finding(WAITPOINT_CLOCK, cause, fix)


def _lapsed_backer(change: Change, waitpoint: Waitpoint) -> str | None:
    """Return an approver past their last day, if the release has no quorum without such votes."""
    decision, authority = change.after.decision(waitpoint.decision_id), change.authority
    if not (decision and authority.lapsed):
        return None
    tally = Tally(decision, change.after, authority.policy)
    late = [said for said in tally.counted("approve") if authority.has_lapsed(said.approver)]
    live = [said for said in tally.counted("approve") if said not in late]
    backing = max(len(tally.backers(option, live)) for option in decision.options)
    return late[0].approver if late and backing < tally.quorum else None


def _was_approved_late(change: Change, waitpoint: Waitpoint) -> bool:
    """Return whether the quorum was complete only after the waitpoint expired.

    This reads the votes. The decision records the time of just one, which its closer chooses.
    """
    decision, policy = change.after.decision(waitpoint.decision_id), change.authority.policy
    if not (decision and waitpoint.expires_at and policy.needs_signatures):
        return False
    tally = Tally(decision, change.after, policy)
    approvals = tally.counted("approve")
    in_time = [said for said in approvals if not waitpoint.has_lapsed(said.at)]
    backing = max(len(tally.backers(option, in_time)) for option in decision.options)
    return len(in_time) < len(approvals) and backing < tally.quorum


LATE_STEP = Rule(
    "late-step",
    Scope.GATE,
    "A step that rests on an approval reaches the default branch before that approval expires.",
)


@AUTHORITY.add(order=5)
def _steps_arrive_in_time(change: Change) -> Iterator[Finding]:
    now = change.time
    for path, use in change.added(Use):
        decision = change.after.decision(use.decision_id)
        # The use that `gate check --consume` records is over and done, so it may arrive late.
        if not decision or not GateSubject.of(decision.gate).is_spent_by_a_step:
            continue
        status = ApprovalStatus(decision, change.after, change.authority, now, before=change.before)
        why = status.cause_of("expired")
        if why and not _is_renewed(change, decision, now):
            cause = f"{why}, and what it allows had not reached the default branch by then"
            yield Finding(LATE_STEP, path, cause, _fix(decision), decision.id, "at")


def _is_renewed(change: Change, lapsed: Decision, now: datetime) -> bool:
    """Return whether a second, valid approval of the same gate stands in for the lapsed one.

    That approval stays unspent, so none counts for a policy: it could bring a removed key back.
    """
    return not gate_subject.policy_digests(lapsed.gate) and any(
        one.gate == lapsed.gate
        and not ApprovalStatus(one, change.after, change.authority, now).why_not()
        for one in change.after.all(Decision)
    )


def _fix(decision: Decision) -> str:
    if gate_subject.policy_digests(decision.gate):
        return "drop the commit that changes the policy, and run its git agent policy command again"
    return f"{command('decision', 'refresh', decision.id)}, and have that approved"
