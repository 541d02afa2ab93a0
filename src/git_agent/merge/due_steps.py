"""Take the steps that become due when two branches merge. None of them needs a key."""

from collections.abc import Iterable, Iterator, Sequence

from git_agent.decisions import approvals, requests, verdicts, waitpoints
from git_agent.history.merge_fields import Sides, told
from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.renumbering import Renumbering
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.merges import are_opposed
from git_agent.rules.settling import status_following
from git_agent.rules.tally import Tally
from git_agent.write.draft import Draft


def catch_up(draft: Draft) -> list[Note]:
    return [*_close_carried_decisions(draft), *_move_waitpoints(draft)]


def ask_again(draft: Draft, sides: Sides, paths: Iterable[str]) -> list[Note]:
    """Supersede each decision that the two sides answered differently."""
    notes, (_, kept, other) = [], sides
    for path in sorted(one for one in paths if _was_answered_on_both_sides(sides, one)):
        ours, theirs, result = (side.load(Decision, path) for side in (kept, other, draft.after))
        if ours and theirs and result and result.has_verdict and are_opposed(ours, theirs):
            successor = _asked_again(draft, result)
            both = f"{told(ours)} on one branch, and {told(theirs)} on another"
            requests.replace_with(draft, result, successor.id, f"It was {both}.")
            _wait_again(draft, result, successor)
            notes.append(Note(ours.id, f"asked again as {successor.id}, since it was {both}"))
    return notes


def misdirected(kept: Snapshot, other: Snapshot, moved: Sequence[Renumbering]) -> list[Decision]:
    """Return the other side's decisions whose gate names a number that has been reassigned."""
    added = other.load_all(Decision, (p for p in kept.changed_paths(other) if not kept.file(p)))
    return [one for one in added if any(ids.is_named_in(one.gate.resource_ref) for ids in moved)]


def disarm(draft: Draft, misled: Iterable[Decision]) -> Iterator[Note]:
    """Withdraw the decisions whose gate names a reassigned number.

    An approval to waive one milestone must not pass to the one that has its number now.
    """
    why = "its milestone has a new number; ask again if it is still wanted"
    for decision in filter(None, (draft.after.decision(one.id) for one in misled)):
        if "canceled" in decision.lifecycle.exits(decision.status):
            requests.move(draft, decision, "canceled", rationale=f"Canceled, since {why}.")
            yield Note(decision.id, f"canceled, since {why}")
        elif not approvals.status_in(draft, decision).why_not_proceed():
            draft.mark_used(decision)
            yield Note(decision.id, f"marked as used, since {why}")


def _was_answered_on_both_sides(sides: Sides, path: str) -> bool:
    """Tell whether each side gave a verdict itself. An inherited one opposes nothing."""
    versions = (side.load(Decision, path) for side in sides)
    base, *own = (one and (one.status, one.resolved_at) for one in versions)
    return base not in own


def _asked_again(draft: Draft, decision: Decision) -> Decision:
    """Return a new open copy of a decision, with its requester, so the same people may answer."""
    successor = decision.evolve(
        decision_id=draft.new_id(Decision),
        status="open",
        selected_option=None,
        resolved_by=None,
        resolved_at=None,
        rationale="",
        created_at=draft.now,
        updated_at=draft.now,
    )
    draft.put(successor)
    return successor


def _wait_again(draft: Draft, decision: Decision, successor: Decision) -> None:
    """Open a new waitpoint in place of a released one, which is final."""
    for old in draft.after.all(Waitpoint):
        mission = draft.after.mission(old.mission_id)
        has_ended = mission is not None and mission.is_over
        if (old.decision_id, old.status) == (decision.id, "released") and not has_ended:
            wait = waitpoints.WaitpointOptions(old.reason, None, old.mission_id, old.owner_workflow)
            waitpoints.hold(draft, successor, wait)


def _close_carried_decisions(draft: Draft) -> Iterator[Note]:
    voted_on = draft.after.records.folder(f"{layout.ROOT}/verdicts").entries
    for decision in draft.after.load_all(Decision, map(layout.decision, voted_on)):
        tally = Tally(decision, draft.after, draft.authority.policy)
        if decision.status == "open" and (vote := tally.deciding_vote()):
            verdicts.settle(draft, decision, vote)
            yield Note(decision.id, "closed, since the votes cast settle it")


def _move_waitpoints(draft: Draft) -> Iterator[Note]:
    for waitpoint in list(draft.after.waiting.values()):
        decision = draft.after.decision(waitpoint.decision_id)
        if decision and status_following(waitpoint, decision) != waitpoint.status:
            draft.put(waitpoint := waitpoints.following(draft, waitpoint, decision))
            yield Note(waitpoint.id, f"follows {decision.id}, which is {decision.status}")
        states = (side.mission(waitpoint.mission_id) for side in (draft.before, draft.after))
        if waitpoint.status == "pending" and all(m and m.status == "completed" for m in states):
            reason = f"{waitpoint.mission_id} was completed on another branch"
            waitpoints.close(draft, waitpoint, "canceled", f"{reason}.")
            yield Note(waitpoint.id, f"canceled, since {reason}")
