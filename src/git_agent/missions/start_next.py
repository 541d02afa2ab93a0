"""Choose a milestone and a branch for it, claim it, and start it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from git_agent.board.draft import BoardDraft
from git_agent.board.entries import Claim
from git_agent.board.publishing import Sharing, change_board
from git_agent.errors import Refused
from git_agent.git import index, switch, worktree_id
from git_agent.git.lock import locked
from git_agent.git.process import GitFailed
from git_agent.git.repository import Repository
from git_agent.missions import claim_milestone, milestones
from git_agent.missions.claims import Claims, milestone_in
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.missions.ready import ReadyMilestone, ready_milestones
from git_agent.missions.team import Team
from git_agent.records import lookup
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import timestamp
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, same_name
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session

_MADE_FOR_A_MILESTONE = re.compile("M-.+-MS-.+")
_REASONS_SHOWN = 5


class Choice(NamedTuple):
    id: str
    milestone: Milestone
    branch: str
    base: str
    """The commit that the start builds on."""
    is_under_way: bool = False
    """Whether this branch is at work on it already."""


def start_next(session: Session, mission: str | None) -> Outcome:
    """Start the first ready milestone that this branch wins, or go on with the one that it has."""
    repo, now = session.repo, datetime.now(UTC)

    def claim_one(board: BoardDraft) -> tuple[Choice, Claim, Claim | None, Claims]:
        claims = Claims.in_draft(board)
        choice = Chooser(claims, session.actor, mission, now).choose()
        id, started_at = choice.id, choice.milestone.started_at or timestamp(now)
        claim = claim_milestone.put_claim(
            board, claims, id, choice.branch, session.actor, started_at
        )
        return choice, claim, claims.release_of(id), claims

    # The switch and the commit each take the checkout's lock, and no second run may come between.
    with locked(repo, repo.git_dir / "agent-start.flock"):
        with session.change():  # Refuses a checkout that cannot be written, before any push.
            worktree_id.create(repo)
        claimed = change_board(repo, claim_one, Sharing.PUBLISH)
        choice, claim, release, claims = claimed.value
        notices = list(claims.losses())
        with claim_milestone.released_on_failure(repo, claim, choice.milestone):
            with session.target.locked():
                notices += _move_to(repo, choice, claims.branch)
            with session.change() as draft:
                outcome = _commit(draft, choice, claim, takes_over=release is not None)
    outcome = replace(outcome, notices=[*notices, *outcome.notices])
    return claim_milestone.with_claim(repo, outcome, claimed, claim, release)


def _commit(draft: Draft, choice: Choice, claim: Claim, *, takes_over: bool) -> Outcome:
    if choice.is_under_way:
        mission, milestone = lookup.find_milestone(draft.before, choice.id)
        progress = MissionProgress(mission, draft.before, draft.authority, draft.moment)
        step = progress.next_step if progress.stops else progress.step_in(milestone)
        notice = f"this branch has {choice.id} already; next: {step}"
        return Outcome(None, choice.id, milestone, notices=[notice])
    claim_milestone.begin(draft, choice.id, claim.started_at or draft.now, takes_over=takes_over)
    return milestones.commit(draft, choice.id, "start")


def _move_to(repo: Repository, choice: Choice, branch: str) -> list[str]:
    """Bring the checkout to the chosen branch and commit, and say what that took."""
    is_at_base = choice.base == repo.head()
    try:
        if choice.branch != branch:
            switch.to_new_branch(repo, choice.branch, choice.base)
            start = "" if is_at_base else ", from the default branch's latest commit"
            return [f"switched to a new branch, {choice.branch}{start}"]
        if not is_at_base:
            switch.fast_forward(repo, choice.base)
            return [f"brought {branch} up to date with the default branch"]
    except GitFailed as failure:
        cause = f"{choice.id} was not started, since git says: {failure.stderr}"
        raise Refused(cause, f"fix that, and run {command('next', '--start')} again") from None
    return []


class Chooser:
    """One choice of a milestone, on the board and the default branch as just fetched."""

    def __init__(self, claims: Claims, actor: str, mission: str | None, now: datetime) -> None:
        self._claims, self._actor, self._mission, self._now = claims, actor, mission, now
        self._repo, self._head = claims.repo, claims.project.tip()
        self._trunk = claims.project.trunk

    def choose(self) -> Choice:
        if under_way := next(self._under_way(), None):
            return under_way
        seen: list[ReadyMilestone] = []
        for base in self._bases():
            seen += self._ready_at(base)
            if first := next((one for one in seen if not one.taken), None):
                return Choice(first.id, first.milestone, self._branch_for(first.id), base)
        raise self._nothing_ready(seen)

    def _under_way(self) -> Iterator[Choice]:
        """Yield what this branch is at work on, even if it was started with no claim."""
        claims = self._claims
        for mission in unfinished_missions(claims.here):
            for milestone in mission.milestones:
                id = qualified(mission.id, milestone.id)
                if milestone.status != "in_progress" or not self._is_wanted(mission):
                    continue
                last = claims.last_on(id)
                landed = milestone_in(claims.landed, id)
                if last:
                    is_own = claims.on(id) is not None and claims.is_own(last)
                else:
                    is_begun_here = not landed or landed.status in ("planned", "failed")
                    is_own = is_begun_here and same_name(milestone.owner, self._actor)
                if is_own:
                    branch = self._new_branch(id) if self._is_common else claims.branch
                    yield Choice(id, milestone, branch, self._head, is_under_way=True)

    def _is_wanted(self, mission: Mission) -> bool:
        return not self._mission or self._named_in(self._claims.here) == mission.id

    def _named_in(self, snapshot: Snapshot) -> str | None:
        try:
            return lookup.find(snapshot, Mission, self._mission or "").id
        except lookup.UnknownId:
            return None

    def _bases(self) -> list[str]:
        """Return the commits that the work could build on, the best first."""
        head, trunk = self._head, self._trunk
        if not trunk or trunk == head or not self._repo.snapshot(trunk).is_initialized:
            return [head]
        leaves_nothing = self._repo.is_ancestor(head, trunk) or self._is_finished
        if not leaves_nothing or index.status(self._repo, untracked="no"):
            return [head]
        # Work that depends on this branch's own can only be stacked on it.
        return [trunk] if self._repo.is_ancestor(head, trunk) else [trunk, head]

    def _ready_at(self, base: str) -> list[ReadyMilestone]:
        claims = self._claims
        records = claims.project.replayed(base).legal
        if self._mission and not self._named_in(records):
            if not self._named_in(claims.here) and not self._named_in(claims.landed):
                lookup.find(records, Mission, self._mission)  # Raises, with the ids that there are.
            return []
        return ready_milestones(Team(claims, base), base, self._actor, self._mission, self._now)

    @cached_property
    def _is_common(self) -> bool:
        return self._claims.is_common(self._claims.branch)

    @cached_property
    def _is_finished(self) -> bool:
        """Whether this is a topic branch that has passed, blocked, lost or released its work."""
        if self._is_common or not self._trunk:
            return False
        fork = self._repo.snapshot(self._repo.merge_base(self._head, self._trunk))
        for mission in self._claims.here.all(Mission):
            for milestone in mission.milestones:
                id = qualified(mission.id, milestone.id)
                claim = self._claims.on(id)
                is_retry = milestone.status == "failed" and claim and self._claims.is_own(claim)
                if milestone.started_at and milestone != milestone_in(fork, id) and not is_retry:
                    return True
        return False

    def _branch_for(self, id: str) -> str:
        claims, claim = self._claims, self._claims.on(id)
        if claim and claim.branch == claims.branch and not self._is_common:
            return claims.branch
        is_for_another = _MADE_FOR_A_MILESTONE.fullmatch(claims.branch)
        is_spent = self._is_common or self._is_finished or is_for_another
        return self._new_branch(id) if is_spent else claims.branch

    def _new_branch(self, id: str) -> str:
        """Return a name such as `M-queue-MS-001` that no known branch or earlier claim has."""
        used = {(tip.branch or "").partition("/")[0].lower() for tip in self._claims.tips}
        if release := self._claims.release_of(id):
            used.add(release.branch.lower())
        stem = re.sub(r"[^\w-]", "-", id)
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(name for name in names if name.lower() not in used)

    def _nothing_ready(self, seen: list[ReadyMilestone]) -> Refused:
        trunk = self._trunk
        is_behind = trunk and trunk not in self._bases() and self._claims.landed.is_initialized
        later = self._ready_at(trunk) if trunk and is_behind else []
        if first := next((one for one in later if not one.taken), None):
            cause = f"{first.id} is ready on the default branch, which this checkout is behind"
            merge = f"commit or stash your changes, then: git merge {(trunk or '')[:12]}"
            return Refused(cause, merge, f"and again: {command('next', '--start')}")
        reasons = list({one.id: f"{one.id} is {one.taken}" for one in seen}.values())
        hints = (*self._claims.losses(), *reasons[:_REASONS_SHOWN], command("status"))
        return Refused("no milestone is ready for you", *hints)
