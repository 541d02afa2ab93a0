"""Check that a waitpoint follows its decision, and that whoever waits cannot lift it."""

from collections.abc import Iterator

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.snapshot import successors
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.noes import noes_in
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.settling import status_following
from git_agent.rules.spending import step_objection
from git_agent.rules.tally import Tally
from git_agent.text import command, same_name

WAITPOINT_DECISION = Rule(
    "waitpoint-decision",
    Scope.STATE,
    "A waitpoint names a decision with the same gate, and moves when that decision is resolved.",
)
WAITPOINT_RELEASE = Rule(
    "waitpoint-release",
    Scope.STEP,
    "Only a valid approval, given before the waitpoint expires, releases it.",
    needs_signature=True,
)
WAITPOINT_CANCEL = Rule(
    "waitpoint-cancel",
    Scope.STEP,
    "Only someone who could have given the verdict cancels a blocked waitpoint, or moves it to "
    "another decision.",
    needs_signature=True,
)
WAITPOINT_EXPIRY = Rule(
    "waitpoint-expiry", Scope.STEP, "A waitpoint expires only once its `expires_at` has passed."
)


@LEGALITY.add(order=6)
def check(change: Change) -> Iterator[Finding]:
    for move in change.moves_of(Waitpoint):
        decision = change.after.decision(move.after.decision_id)
        if move.source != move.target:
            yield from _release(change, move, decision)
            yield from _expiry(move)
        yield from _names_its_decision(change, move, decision)
        yield from _stays_blocked(change, move)
    resolved = {move.id: move for move in change.moves_of(Decision) if move.before != move.after}
    for path, waitpoint in change.after.waiting.items() if resolved else ():
        cause = resolved.get(waitpoint.decision_id or "")
        if cause and change.before.file(path) == change.after.file(path):
            yield from _follows(waitpoint, cause.after, cause.path)


def _follows(waitpoint: Waitpoint, decision: Decision, path: str) -> Iterator[Finding]:
    record = waitpoint.id if path == layout.waitpoint(waitpoint.id) else decision.id
    due = status_following(waitpoint, decision)
    if waitpoint.gate != decision.gate:
        cause = f"{waitpoint.id} and its decision {decision.id} have different gates"
        yield Finding(WAITPOINT_DECISION, path, cause, "use the same gate", record, "gate")
    elif waitpoint.status != due:
        cause = f"{decision.id} is {decision.status}, so {waitpoint.id} must be {due} with it"
        fix = "answer by command, which moves both; after a merge or rebase: git agent resolve"
        yield Finding(WAITPOINT_DECISION, path, cause, fix, record)


def _names_its_decision(
    change: Change, move: Move[Waitpoint], decision: Decision | None
) -> Iterator[Finding]:
    waitpoint = move.after
    if decision and waitpoint.is_waiting:
        yield from _follows(waitpoint, decision, move.path)
    elif not decision and waitpoint.id not in change.after.imported:
        cause = f"{move.id} must name an existing decision"
        fix = command("waitpoint", "create", "--decision", "ID")
        yield move.finding(WAITPOINT_DECISION, cause, fix, "decision_id")


def _release(change: Change, move: Move[Waitpoint], decision: Decision | None) -> Iterator[Finding]:
    waitpoint = move.after
    if not move.enters("released"):
        return
    if not decision or decision.gate != waitpoint.gate:
        why: str | None = "it has no decision with the same gate"
    elif not (waitpoint.released_by and waitpoint.released_at and waitpoint.evidence_refs):
        why = "released_by, released_at and evidence_refs are not all set"
    elif decision.status == "approved" and status_following(waitpoint, decision) == "expired":
        why = f"{decision.id} was approved after the waitpoint expired"
    else:
        why = step_objection(change, decision)
    if why:
        trunk = change.authority.trunk
        published = trunk.decision(waitpoint.decision_id) if trunk else None
        if published and published.status not in ("open", "approved"):
            fix = f"merge the default branch, then: {command('show', published.id)}"
        else:
            fix = command("approve", waitpoint.decision_id or "ID")
        yield move.finding(WAITPOINT_RELEASE, f"{move.id} cannot be released: {why}", fix)


def _expiry(move: Move[Waitpoint]) -> Iterator[Finding]:
    waitpoint = move.after
    if move.enters("expired") and not waitpoint.has_lapsed(waitpoint.updated_at):
        when = f"expires at {waitpoint.expires_at}" if waitpoint.expires_at else "never expires"
        fix = command("waitpoint", "cancel", move.id)
        yield move.finding(WAITPOINT_EXPIRY, f"{move.id} {when}", fix)


def _stays_blocked(change: Change, move: Move[Waitpoint]) -> Iterator[Finding]:
    if not move.before or move.source != "blocked":
        return
    blocker = change.after.decision(move.before.decision_id)
    if not blocker or _was_reopened(change, blocker):
        return
    if move.after.decision_id != blocker.id:
        if not _is_succeeded_by(change, blocker, move.after):
            cause = f"{move.id} is blocked by {blocker.id}, so it moves only to its successor"
            yield move.finding(WAITPOINT_CANCEL, cause, Restore(move.path), "decision_id")
    elif move.target == "canceled" and not _is_dismissed(change, move.after, blocker):
        cause = (
            f"{move.id} is blocked by the verdict on {blocker.id}, so only someone who could "
            "have given that verdict may cancel it, named in released_by"
        )
        fix = f"an approver runs: {command('waitpoint', 'cancel', move.id)}"
        yield move.finding(WAITPOINT_CANCEL, cause, fix)


def _was_reopened(change: Change, decision: Decision) -> bool:
    earlier = change.before.decision(decision.id)
    was_sent_back = earlier is not None and earlier.status == "revision_requested"
    return was_sent_back and decision.status != "revision_requested"


def _is_succeeded_by(change: Change, decision: Decision, waitpoint: Waitpoint) -> bool:
    later = change.after.decision(waitpoint.decision_id)
    is_later = later is not None and later.id in successors(change.after, decision.id)
    return is_later and waitpoint.gate == decision.gate


def _is_dismissed(change: Change, waitpoint: Waitpoint, decision: Decision) -> bool:
    policy, canceller = change.authority.policy, waitpoint.released_by
    if not policy.needs_signatures:
        return bool(canceller) and not same_name(canceller, decision.requested_by)
    if noes_in(change.after, change.authority).are_lifted(decision.id):
        return True
    dismissals = Tally(decision, change.after, policy).counted("dismiss")
    return any(d.subject == waitpoint.id and same_name(d.approver, canceller) for d in dismissals)
