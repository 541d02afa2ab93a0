"""A step that rests on an approval must reach the default branch before that approval expires.

The checker has only the time that a commit claims. A push has a real one.
"""

from collections.abc import Iterator
from datetime import datetime

from git_agent.records import gate_subject
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject
from git_agent.records.vote import Use
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.change import Change
from git_agent.rules.checks import AUTHORITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.text import command

LATE_STEP = Rule(
    "late-step",
    Scope.GATE,
    "A step that rests on an approval reaches the default branch before that approval expires.",
)


@AUTHORITY.add(order=5)
def check(change: Change) -> Iterator[Finding]:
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
    """A renewal is left unspent. For a policy, that could one day bring a removed key back."""
    return not gate_subject.policy_digests(lapsed.gate) and any(
        one.gate == lapsed.gate
        and not ApprovalStatus(one, change.after, change.authority, now).why_not()
        for one in change.after.all(Decision)
    )


def _fix(decision: Decision) -> str:
    if gate_subject.policy_digests(decision.gate):
        return "drop the commit that changes the policy, and run its git agent policy command again"
    return f"{command('decision', 'refresh', decision.id)}, and have that approved"
