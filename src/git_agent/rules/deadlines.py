"""A waitpoint's deadline goes by the server's clock and by signed times, not by a commit's word."""

from collections.abc import Iterator
from datetime import datetime

from git_agent.records.model import timestamp
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.change import Change
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.tally import Tally

WAITPOINT_CLOCK = Rule(
    "waitpoint-clock",
    Scope.GATE,
    "A waitpoint expires by the server's clock, and is released only by votes signed in time.",
)

_REDO = "set your clock right, drop the commit that does this, and take the step again"


def check(change: Change, now: datetime) -> Iterator[Finding]:
    for move in change.moves_of(Waitpoint):
        waitpoint = move.after
        if move.enters("expired") and not waitpoint.has_lapsed(timestamp(now)):
            cause = f"{move.id} has until {waitpoint.expires_at}, and it is {timestamp(now)} here"
            yield move.finding(WAITPOINT_CLOCK, cause, _REDO)
        elif move.enters("released") and _was_approved_late(change, waitpoint):
            cause = f"{move.id} expired at {waitpoint.expires_at}, before its quorum had signed"
            yield move.finding(WAITPOINT_CLOCK, cause, _REDO)


def _was_approved_late(change: Change, waitpoint: Waitpoint) -> bool:
    """A decision records the time of one vote, and whoever closes it chooses which."""
    decision, policy = change.after.decision(waitpoint.decision_id), change.authority.policy
    if not (decision and waitpoint.expires_at and policy.needs_signatures):
        return False
    tally = Tally(decision, change.after, policy)
    approvals = tally.counted("approve")
    in_time = [said for said in approvals if not waitpoint.has_lapsed(said.at)]
    backing = max(len(tally.backers(option, in_time)) for option in decision.options)
    return len(in_time) < len(approvals) and backing < tally.quorum
