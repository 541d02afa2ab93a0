"""The milestones that were under way when some commits were made."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agent.records import layout
from git_agent.records.lifecycle import NEW
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.repo.commits import Commit
from git_agent.repo.repository import Repository

_MISSIONS = f"{layout.ROOT}/missions"


class Work(NamedTuple):
    mission: Mission
    milestone: Milestone
    commits: list[str]

    @property
    def id(self) -> str:
        return qualified(self.mission.id, self.milestone.id)

    @property
    def lapse(self) -> str | None:
        if self.mission.status in ("canceled", "superseded"):
            return f"{self.mission.id} is {self.mission.status}"
        is_dropped = self.milestone.status in ("failed", "waived")
        return f"{self.id} is {self.milestone.status}" if is_dropped else None

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "status": self.milestone.status,
            "title": self.milestone.title,
            "mission_status": self.mission.status,
            "stands": self.lapse is None,
            "lapse": self.lapse,
            "commits": self.commits,
        }


def work_behind(repo: Repository, now: Snapshot, commits: Sequence[Commit]) -> list[Work]:
    found: dict[tuple[str, str], Work] = {}
    # Most commits leave the missions as they were.
    by_versions: dict[tuple[str | None, ...], list[tuple[str, str]]] = {}
    for commit in commits:
        sides = repo.snapshot(next(iter(commit.parents), None)), repo.snapshot(commit.tree)
        versions = tuple(side.records.folder(_MISSIONS).oid for side in sides)
        if versions not in by_versions:
            by_versions[versions] = _under_way(*sides)
        for mission_id, id in by_versions[versions]:
            if (mission := now.mission(mission_id)) and id in mission.by_id:
                work = found.setdefault((mission_id, id), Work(mission, mission.by_id[id], []))
                work.commits.append(commit.oid)
    return list(found.values())


def _under_way(before: Snapshot, after: Snapshot) -> list[tuple[str, str]]:
    """The milestones that a commit works through, as a squash does, or else those in progress."""
    worked, in_progress = [], []
    for mission in after.all(Mission):
        earlier = before.mission(mission.id)
        for milestone in mission.milestones:
            old = earlier.by_id.get(milestone.id) if earlier else None
            route = milestone.lifecycle.route(old.status if old else NEW, milestone.status) or ()
            if len(route) > 1 and "in_progress" in route:
                worked.append((mission.id, milestone.id))
            elif milestone.status == "in_progress" and mission.status in ("active", "blocked"):
                in_progress.append((mission.id, milestone.id))
    return worked or in_progress
