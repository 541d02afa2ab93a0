"""Take a passed milestone back to work."""

from collections.abc import Iterator

from git_agent.board.draft import BoardDraft
from git_agent.board.entries import Claim
from git_agent.board.publishing import Sharing, change_board
from git_agent.errors import Refused
from git_agent.git import worktree_id
from git_agent.missions import claim_milestone, milestones
from git_agent.missions.claims import Claims, holder
from git_agent.records import lookup
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.text import command, listed
from git_agent.write.draft import Draft, Outcome, require_committed
from git_agent.write.session import Session


def reopen(session: Session, typed: str, reason: str = "") -> Outcome:
    """Claim a passed milestone for this branch, and commit its reopening."""
    with session.change() as draft:
        id = begin_again(draft, typed)
        draft.require_no_secret(reason)
        worktree_id.create(draft.repo)

        def claim_it(board: BoardDraft) -> Claim:
            claims = Claims.in_draft(board)
            if (held := claims.on(id)) and not claims.is_own(held):
                raise Refused(
                    f"{id} is held by {holder(held)}", command("milestone", "release", id)
                )
            return claim_milestone.put_claim(
                board, claims, id, claims.branch, draft.actor, draft.now
            )

        claimed = change_board(draft.repo, claim_it, Sharing.IF_PUBLISHED)
        draft.notices += claimed.notices
        with claim_milestone.released_on_failure(draft.repo, claimed.value, None):
            return milestones.commit(draft, id, "reopen", reason)


def begin_again(draft: Draft, typed: str) -> str:
    """Put a reopening into the draft, say what depended on the pass, and return the full id."""
    mission, milestone = lookup.find_milestone(draft.before, typed)
    id = qualified(mission.id, milestone.id)
    if milestone.status != "passed":
        cause = f"{id} is {milestone.status}, and only a passed milestone is reopened"
        behind = "if it passed elsewhere, merge the default branch first"
        raise Refused(cause, command("show", id), behind)
    if mission.is_over:
        cause = f"{mission.id} is {mission.status}, so its milestones cannot change"
        raise Refused(cause, "plan the further work with git agent mission create")
    again = milestone.evolve(
        status="in_progress",
        reopened=milestone.reopened + 1,
        owner=draft.actor,
        started_at=draft.now,
        completed_at=None,
    )
    draft.put(mission.with_milestone(again.spelled_out()))
    draft.require_legal()
    require_committed(draft.target, draft.before.changed_paths(draft.after))
    dependents = list(_dependents(mission, milestone.id))
    draft.details["dependents"] = [
        {"id": qualified(mission.id, one.id), "status": one.status} for one in dependents
    ]
    draft.notices.append("its evidence counts no more, so its checks and reviews are due again")
    if begun := [f"{one.id} ({one.status})" for one in dependents if one.status != "planned"]:
        draft.notices.append(f"what depended on it stays as it is, so check: {listed(begun)}")
    if waiting := [one.id for one in dependents if one.status == "planned"]:
        draft.notices.append(f"waiting for it: {listed(waiting)}")
    return id


def _dependents(mission: Mission, id: str) -> Iterator[Milestone]:
    """Yield the milestones that depend on this one, the direct ones first."""
    reached = {id}
    while more := [
        one
        for one in mission.milestones
        if one.id not in reached and not reached.isdisjoint(one.depends_on)
    ]:
        reached.update(one.id for one in more)
        yield from more
