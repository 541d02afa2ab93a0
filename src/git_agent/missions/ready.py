"""Find the milestones that an actor could start without repeating someone's work."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from git_agent.missions.claims import Claims, milestone_in
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.missions.team import Team, Work
from git_agent.records import lookup
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, same_name


class ReadyMilestone(NamedTuple):
    mission: Mission
    milestone: Milestone
    command: str
    taken: str | None
    """Why it is not for this actor."""

    @property
    def id(self) -> str:
        return qualified(self.mission.id, self.milestone.id)

    @property
    def hint(self) -> str:
        """The command to suggest for the first ready one. `next --start` also makes a branch."""
        is_a_start = self.command == command("milestone", "start", self.id)
        return command("next", self.mission.id, "--start") if is_a_start else self.command

    def as_json(self) -> dict[str, object]:
        own = {"id": self.id, "mission_id": self.mission.id, "command": self.command}
        return {**own, **self.milestone.as_json()}


def ready_milestones(
    team: Team, tip: str, actor: str | None, mission: str | None, now: datetime
) -> list[ReadyMilestone]:
    """Return every ready milestone.

    Those that are claimed here or assigned to the actor come first, and those that the actor has
    released come last.
    """
    claims = team.claims
    legal, authority = claims.project.at(tip)
    missions = [lookup.find(legal, Mission, mission)] if mission else unfinished_missions(legal)
    startable = [
        (progress, milestones)
        for progress in (MissionProgress(one, legal, authority, now) for one in missions)
        if (milestones := list(_startable(progress, claims)))
    ]
    if not startable:
        return []
    repo, trunk = claims.repo, claims.project.trunk
    sides = repo.snapshot(repo.merge_base(tip, trunk) if trunk else None), repo.snapshot(trunk)
    found = []
    for progress, milestones in startable:
        one, halt = progress.mission, _halt(progress, *sides)
        for milestone in milestones:
            work = team.work_on(one, milestone)
            owner = _owner(work, milestone, claims, *sides)
            # Whoever carries on a topic branch has its claim, but anyone may be on the default one.
            is_claimed = work.claim and (
                same_name(work.claim.actor, actor) or not claims.is_common(work.claim.branch)
            )
            is_free = owner is None or same_name(owner, actor) or is_claimed
            taken = halt or _whose(work) or (None if is_free else f"assigned to {owner}")
            is_begun = milestone.status == "in_progress"
            step = command("milestone", "start", work.id) if is_begun else None
            step = step or progress.step_in(milestone)
            found.append(ReadyMilestone(one, milestone.evolve(owner=owner), step, taken))

    def rank(one: ReadyMilestone) -> tuple[bool, bool, bool]:
        release = claims.release_of(one.id)
        was_given_up = release is not None and same_name(release.actor, actor)
        return not claims.on(one.id), was_given_up, not same_name(one.milestone.owner, actor)

    return sorted(found, key=rank)


def _startable(progress: MissionProgress, claims: Claims) -> Iterator[Milestone]:
    yield from progress.ready
    if progress.mission.status == "active":
        begun = progress.having("in_progress")
        yield from (one for one in begun if claims.release_of(progress.id_of(one)))


def _halt(progress: MissionProgress, fork: Snapshot, trunk: Snapshot) -> str | None:
    """Return why nothing in the mission should start, although this branch has it as active."""
    if progress.stops:
        return f"stopped: {progress.stops[0].reason}"
    old, new = (side.mission(progress.mission.id) for side in (fork, trunk))
    if new and new.status not in ("draft", "active", old and old.status):
        return f"in a mission that is {new.status} on the default branch"
    return None


def _whose(work: Work) -> str | None:
    if not work.is_elsewhere:
        return None
    return f"{work.milestone.status} on {work.branch or 'the default branch'}"


def _owner(
    work: Work, milestone: Milestone, claims: Claims, fork: Snapshot, trunk: Snapshot
) -> str | None:
    """Return the milestone's owner.

    An assignment on the default branch holds even before this branch has merged it. The owner
    that a start has set does not outlast a release.
    """
    old, new = (milestone_in(side, work.id) for side in (fork, trunk))
    latest = new if new and new.owner != (old and old.owner) else milestone
    return None if latest.started_at and claims.release_of(work.id) else latest.owner
