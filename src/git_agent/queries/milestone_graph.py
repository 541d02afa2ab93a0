"""A mission's milestones as a graph, apart from any way of drawing it."""

from collections.abc import Collection
from typing import NamedTuple

from git_agent.records.mission import Milestone, Mission


class MilestoneGraph(NamedTuple):
    milestones: list[Milestone]
    edges: list[tuple[str, str]]
    """From a dependency to the milestone that waits for it."""

    @classmethod
    def of(cls, mission: Mission) -> "MilestoneGraph":
        edges = [
            (dependency, milestone.id)
            for milestone in mission.milestones
            for dependency in milestone.depends_on
            if dependency in mission.by_id
        ]
        return cls(mission.milestones, edges)

    def around(self, focus: Collection[str], size: int) -> "MilestoneGraph":
        """At most `size` milestones: those in focus, then their neighbours, then the first."""
        near = {id for edge in self.edges if edge[0] in focus or edge[1] in focus for id in edge}
        ranked = sorted(self.milestones, key=lambda one: (one.id not in focus, one.id not in near))
        kept = {milestone.id for milestone in ranked[:size]}
        return MilestoneGraph(
            [milestone for milestone in self.milestones if milestone.id in kept],
            [edge for edge in self.edges if kept.issuperset(edge)],
        )
