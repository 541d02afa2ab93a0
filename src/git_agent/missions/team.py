"""Work out who has each milestone, from the board's claims and from what other branches hold."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from git_agent import clock
from git_agent.board.entries import Claim
from git_agent.git.tips import Tip, diffs_from
from git_agent.missions.claims import DETACHED, Claims, is_work_of, milestone_in
from git_agent.records import layout
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import instant, timestamp
from git_agent.records.tree import File

_FAR_FUTURE = 1 << 36
"""In seconds. Much later than this, a date no longer fits the calendar."""


class MilestoneVersion(NamedTuple):
    """A milestone as one branch has it."""

    tip: Tip
    milestone: Milestone
    committed: datetime


class Work(NamedTuple):
    """Where a milestone stands for the whole team."""

    id: str
    milestone: Milestone
    """As the branch that works on it has it."""
    holder: str | None = None
    branch: str | None = None
    last_activity: str | None = None
    claim: Claim | None = None
    is_elsewhere: bool = False
    """Whether it is another branch's to work on, or was finished on one."""
    has_landed: bool = False


class Team:
    """The milestones of one commit, set against the board and every other branch."""

    def __init__(self, claims: Claims, tip: str) -> None:
        self.claims, self._tip = claims, tip
        self._work: dict[str, tuple[Milestone, Work]] = {}
        self._versions: dict[str, list[tuple[Tip, Mission, datetime]]] = {}

    def work_on(self, mission: Mission, milestone: Milestone) -> Work:
        id = qualified(mission.id, milestone.id)
        if id not in self._work or self._work[id][0] is not milestone:
            self._work[id] = milestone, self._find_work(id, mission, milestone)
        return self._work[id][1]

    def _find_work(self, id: str, mission: Mission, milestone: Milestone) -> Work:
        claims = self.claims
        landed = milestone_in(claims.landed, id)
        if landed and landed.is_done:
            return Work(id, landed, is_elsewhere=not milestone.is_done, has_landed=True)
        if claim := claims.on(id):
            return self._claimed(claim, mission, milestone)
        release = claims.release_of(id)
        if release and not milestone.is_done:
            return Work(id, _as_released(milestone))
        if theirs := self._begun_elsewhere(mission, milestone):
            version, when = theirs.milestone, timestamp(theirs.committed)
            return Work(id, version, version.owner, theirs.tip.label, when, is_elsewhere=True)
        if milestone.status == "planned":
            return Work(id, milestone)
        own = [one for one in self._on_tips(mission, milestone) if one.tip.oid == self._tip]
        if not own or (milestone == landed and not claims.is_common(claims.branch)):
            return Work(id, milestone, milestone.owner)
        return Work(id, milestone, milestone.owner, claims.branch, timestamp(own[0].committed))

    def elsewhere(self, mission: Mission) -> set[str]:
        """Return the ids of a mission's unfinished milestones that another branch has."""
        left = (one for one in mission.milestones if not one.is_done)
        return {one.id for one in left if self.work_on(mission, one).is_elsewhere}

    def unlanded(self, mission: Mission) -> list[str]:
        """Return the ids of the milestones that this branch has passed and still holds."""
        passed = (one.id for one in mission.milestones if one.status == "passed")
        held = {one.milestone_id for one in self.claims.own() if one.mission_id == mission.id}
        return [id for id in passed if id in held]

    def latest_of(
        self, claim: Claim, mission: Mission, milestone: Milestone
    ) -> MilestoneVersion | None:
        """Return the newest copy of the claim's branch that holds its work, if one is here."""
        begun = [one for one in self._on_tips(mission, milestone) if one.milestone.started_at]
        found = [one for one in begun if is_work_of(claim, one.milestone)]
        named = [one for one in found if (one.tip.branch or DETACHED) == claim.branch]
        if claim.taken_from not in (None, claim.branch) and not self.claims.is_common(claim.branch):
            # A merge of the old holder's branch may have brought that start in place of its own.
            named = [one for one in begun if one.tip.branch == claim.branch]
        if self.claims.is_own(claim):
            named += (one for one in found if one.tip.oid == self._tip)
        elif self.claims.was_made_here(claim):  # Its branch may have been renamed.
            named = named or found
        return max(named, key=lambda one: (one.committed, one.milestone.is_done), default=None)

    def _is_unbegun(self, claim: Claim, mission: Mission, milestone: Milestone) -> bool:
        """Return whether this worktree made the claim, and was stopped before the start commit."""
        versions = (one.milestone for one in self._on_tips(mission, milestone))
        is_begun = any(is_work_of(claim, one) for one in versions if one.status != "failed")
        return self.claims.was_made_here(claim) and not is_begun

    def _claimed(self, claim: Claim, mission: Mission, milestone: Milestone) -> Work:
        claims, latest = self.claims, self.latest_of(claim, mission, milestone)
        if claims.is_own(claim):
            version = milestone_in(claims.here, claim.id) or milestone
            is_own = version == milestone or not is_work_of(claim, version)
        else:
            version = latest.milestone if latest else milestone
            is_own = self._is_unbegun(claim, mission, milestone)
        if not latest and not is_own and version.status in ("planned", "failed"):
            version = milestone.evolve(status="in_progress")  # Its branch has not come here yet.
        when = timestamp(max([instant(claim.at), *([latest.committed] if latest else [])]))
        return Work(claim.id, version, claim.actor, claim.branch, when, claim, not is_own)

    def _begun_elsewhere(self, mission: Mission, milestone: Milestone) -> MilestoneVersion | None:
        def is_further(theirs: Milestone) -> bool:
            if milestone.is_done or theirs.status == "planned":
                return False
            # A branch that left before a failure still shows that same attempt as under way.
            is_other_attempt = milestone.status == "failed" and theirs.owner != milestone.owner
            return theirs.is_done or milestone.status == "planned" or is_other_attempt

        found = (one for one in self._on_tips(mission, milestone) if is_further(one.milestone))
        return max(found, key=lambda one: (one.milestone.is_done, one.committed), default=None)

    def _on_tips(self, mission: Mission, milestone: Milestone) -> Iterator[MilestoneVersion]:
        if mission.id not in self._versions:
            self._versions[mission.id] = list(self._missions_on_tips(mission))
        for tip, version, committed in self._versions[mission.id]:
            if theirs := version.by_id.get(milestone.id):
                yield MilestoneVersion(tip, theirs, committed)

    def _missions_on_tips(self, mission: Mission) -> Iterator[tuple[Tip, Mission, datetime]]:
        path, blobs = layout.mission(mission.id), self.claims.repo.blob_cache
        for tips, committed, changed in self._differences:
            file = changed.get(path)
            version = mission if path not in changed else file and blobs.parse(path, file)
            if isinstance(version, Mission) and version.created_at == mission.created_at:
                yield from ((tip, version, committed) for tip in tips)

    @cached_property
    def _differences(self) -> list[tuple[list[Tip], datetime, dict[str, File | None]]]:
        found = diffs_from(self.claims.repo, self._tip, self.claims.tips)
        return [(tips, _no_later_than_now(commit.time), changed) for tips, commit, changed in found]


def _no_later_than_now(seconds: int) -> datetime:
    """Return a commit's time, which may be any, as a moment that has come."""
    now = clock.now()
    if seconds < _FAR_FUTURE and (moment := datetime.fromtimestamp(seconds, UTC)) <= now:
        return moment
    return datetime.fromtimestamp(now.timestamp(), UTC)


def _as_released(milestone: Milestone) -> Milestone:
    """Return a milestone without the owner that its start gave it."""
    return milestone.evolve(owner=None) if milestone.started_at else milestone
