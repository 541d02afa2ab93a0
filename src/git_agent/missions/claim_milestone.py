"""Claim a milestone as it starts, take a claim over, hand it on, or release it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from git_agent import style
from git_agent.board.draft import BoardDraft
from git_agent.board.entries import Claim, new_nonce
from git_agent.board.publishing import BoardOutcome, Sharing, change_board
from git_agent.errors import AgentError, Refused
from git_agent.git import refs, transfer, worktree_id
from git_agent.git.repository import Repository
from git_agent.history.project import ProjectView
from git_agent.missions import milestones
from git_agent.missions.claims import Claims, held_by, holder, is_work_of, milestone_in
from git_agent.missions.team import MilestoneVersion, Team
from git_agent.records import lookup
from git_agent.records.derived import created
from git_agent.records.handoff import Handoff
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import timestamp
from git_agent.rules import stops
from git_agent.rules.change import Change
from git_agent.text import command, one_line, same_name
from git_agent.write.draft import Draft, Outcome, require_committed
from git_agent.write.session import Session


def start(session: Session, typed: str, *, take: bool = False) -> Outcome:
    """Claim a milestone for this branch, and then commit its start."""
    with session.change() as draft:
        mission, milestone = lookup.find_milestone(draft.before, typed)
        id, started_at = qualified(mission.id, milestone.id), milestone.started_at or draft.now
        worktree_id.create(draft.repo)

        def claim_it(board: BoardDraft) -> tuple[Claim, Claim | None]:
            claims = Claims.in_draft(board)
            held, release = claims.on(id), claims.release_of(id)
            rival = held if held and not claims.is_own(held) else None
            if rival and not take and not _is_only_a_move(claims, rival, draft.actor):
                raise held_by(rival)
            _require_no_stop(claims, mission.id, draft.moment)
            draft.after = draft.before
            begin(draft, id, started_at, takes_over=bool(take or release))
            _require_unfinished(claims, id)
            claim = put_claim(board, claims, id, claims.branch, draft.actor, started_at)
            return claim, rival or release

        claimed = change_board(draft.repo, claim_it, Sharing.IF_PUBLISHED)
        claim, earlier = claimed.value
        with released_on_failure(draft.repo, claim, milestone):
            outcome = milestones.commit(draft, id, "start")
    return with_claim(session.repo, outcome, claimed, claim, earlier)


def release(session: Session, typed: str) -> Outcome:
    """Free a milestone for others, whichever branch holds it. No record changes."""
    mission, milestone = lookup.find_milestone(session.read().snapshot, typed)
    id = qualified(mission.id, milestone.id)

    def give_up(board: BoardDraft) -> list[str]:
        claims = Claims.in_draft(board)
        if not (claim := claims.on(id)):
            return [f"no branch holds {id}"]
        board.put(_released(claim))
        return [] if claims.is_own(claim) else [f"it was held by {holder(claim)}"]

    done = change_board(session.repo, give_up, Sharing.IF_PUBLISHED)
    notices, details = [*done.value, *done.notices], {"shared": done.is_shared}
    return Outcome(done.commit, id, milestone, (), notices, f"{id} is free to start", details)


def hand_over(draft: Draft, mission: Mission, taken: Sequence[Milestone], sender: str) -> list[str]:
    """Move the claims on a handoff's milestones to this branch, and return notices."""
    worktree_id.create(draft.repo)

    def move(board: BoardDraft) -> list[str]:
        claims, notices = Claims.in_draft(board), []
        for milestone in taken:
            id = qualified(mission.id, milestone.id)
            held = claims.on(id)
            if held and not same_name(held.actor, sender) and not claims.is_own(held):
                notices.append(f"the claim on {id} stays with {holder(held)}")
            elif milestone.started_at:
                put_claim(board, claims, id, claims.branch, draft.actor, milestone.started_at)
        return notices

    moved = change_board(draft.repo, move, Sharing.IF_PUBLISHED)
    return [*moved.value, *moved.notices]


def begin(draft: Draft, id: str, started_at: str, *, takes_over: bool) -> None:
    """Put a milestone's start into the draft, and refuse now whatever its commit would."""
    mission, milestone = lookup.find_milestone(draft.after, id)
    owner = draft.actor if takes_over else milestone.owner or draft.actor
    if takes_over and milestone.status == "in_progress":
        draft.put(mission.with_milestone(milestone.evolve(owner=owner, started_at=started_at)))
    else:
        milestones.move(draft, id, "in_progress", owner=owner, started_at=started_at)
    draft.require_legal()
    require_committed(draft.target, draft.before.changed_paths(draft.after))


def put_claim(
    board: BoardDraft, claims: Claims, id: str, branch: str, actor: str, started_at: str
) -> Claim:
    """Claim a milestone in place of whoever holds it. A claim that says the same is kept."""
    mission_id, milestone_id = id.split("/")
    held = claims.on(id)
    said = {"branch": branch, "actor": actor, "worktree": claims.worktree, "started_at": started_at}
    if held and all(getattr(held, name) == value for name, value in said.items()):
        return held
    is_taken = held and (held.branch != branch or not claims.is_own(held))
    claim = Claim.model_validate(
        {"mission_id": mission_id, "milestone_id": milestone_id, "at": _now(), **said}
        | {"taken_from": held.branch if held and is_taken else None}
    )
    claims.drop_ended(board)
    # Work that starts anew leaves the last holder's code behind, and with it the wish to merge.
    if (last := claims.last_on(id)) and last.started_at != started_at:
        for copy in board.board.open_questions():
            if copy.decision.task_id == id and copy.change_set and copy.branch == last.branch:
                board.close(copy.question)
    board.put(claim)
    return claim


@contextmanager
def released_on_failure(repo: Repository, claim: Claim, before: Milestone | None) -> Iterator[None]:
    """Free a milestone again if its start cannot be committed, unless work on it had begun."""

    def give_up(board: BoardDraft) -> None:
        if board.board.claim(claim.mission_id, claim.milestone_id) == claim:
            board.put(_released(claim))

    try:
        yield
    except AgentError:
        if not is_work_of(claim, before) and not claim.taken_from:
            change_board(repo, give_up, Sharing.IF_PUBLISHED)
        raise


def with_claim(
    repo: Repository,
    outcome: Outcome,
    claimed: BoardOutcome[Any],
    claim: Claim,
    earlier: Claim | None,
) -> Outcome:
    """Add the claim to a start's outcome, with what its last holder left behind."""
    notices = [*outcome.notices, *claimed.notices]
    details: dict[str, object] = {"branch": claim.branch, "shared": claimed.is_shared}
    if earlier:
        left, handoff, said = _left_by(repo, earlier, may_fetch=not claimed.obstacle)
        notices += said
        details["previous"] = {
            "actor": earlier.actor,
            "branch": earlier.branch,
            "commit": left.tip.oid if left else None,
            "handoff": handoff.as_json() if handoff else None,
        }
    return replace(outcome, notices=notices, details={**outcome.details, **details})


def _left_by(
    repo: Repository, earlier: Claim, *, may_fetch: bool
) -> tuple[MilestoneVersion | None, Handoff | None, list[str]]:
    """Fetch an earlier claim's branch. Return its tip and last handoff, and notices of both."""
    claims = Claims(ProjectView(repo))
    how = "released by" if earlier.released else "held by"
    notices = [f"{earlier.id} was {how} {holder(earlier)}"]
    remote = claims.board.remote
    if remote and may_fetch and refs.is_valid_name(repo, f"refs/heads/{earlier.branch}"):
        try:
            transfer.fetch_branches(repo, remote, [earlier.branch])
        except transfer.Unreachable as failure:
            notices.append(failure.cause)
    mission, milestone = lookup.find_milestone(claims.here, earlier.id)
    left = Team(claims, claims.project.tip()).latest_of(earlier, mission, milestone)
    if not left:
        return None, None, [*notices, "none of that branch's work on it has reached this clone"]
    when = style.age(timestamp(left.committed), datetime.now(UTC))
    where = f"its work is on {left.tip.label}, last committed {when}"
    is_merged = repo.is_ancestor(left.tip.oid, claims.project.tip())
    merge = f"; to build on it: git merge {left.tip.oid[:12]}, and {command('resolve')}"
    notices.append(where + ("" if is_merged else merge))
    handoffs = claims.project.replayed(left.tip.oid).legal.all(Handoff)
    about_it = (one for one in handoffs if one.task_id in (earlier.id, earlier.mission_id))
    if handoff := max(about_it, key=created, default=None):
        notices.append(f"its last handoff, {handoff.id}: {style.brief(handoff.next_action, 300)}")
    return left, handoff, list(map(one_line, notices))


def _is_only_a_move(claims: Claims, rival: Claim, actor: str) -> bool:
    """Return whether someone with no shared board starts their own milestone on another branch."""
    is_same_worker = claims.was_made_here(rival) and same_name(rival.actor, actor)
    return is_same_worker and not claims.board.is_published


def _require_no_stop(claims: Claims, mission_id: str, now: datetime) -> None:
    """Refuse a start that could not pass, by the board that was just fetched."""
    here, authority = claims.project.at(claims.project.tip())
    if authority.policy.needs_signatures:
        for no in stops.holding_mission(Change(here, here, authority), mission_id, now)[:1]:
            raise Refused(f"{mission_id} is stopped: {no}", stops.way_on(here, no, mission_id))


def _require_unfinished(claims: Claims, id: str) -> None:
    landed = milestone_in(claims.landed, id)
    if claims.board.is_published and landed and landed.is_done:
        cause = f"{id} is {landed.status} on the default branch already"
        raise Refused(cause, command("next", "--start"))


def _released(claim: Claim) -> Claim:
    return claim.evolve(released=True, at=_now(), nonce=new_nonce())


def _now() -> str:
    return timestamp(datetime.now(UTC))
