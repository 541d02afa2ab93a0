"""A long piece of work, and the milestones that it is cut into."""

from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from git_agent import limits
from git_agent.records.lifecycle import MILESTONE, MISSION, Lifecycle
from git_agent.records.model import (
    AnyCase,
    Distinct,
    Extended,
    MilestoneId,
    MissionId,
    Record,
    SinceFormat2,
    Text,
    Time,
    no_items,
)

MissionStatus = Literal["draft", "active", "blocked", "completed", "canceled", "superseded"]
MilestoneStatus = Literal["planned", "in_progress", "blocked", "passed", "failed", "waived"]


def qualified(mission_id: str, milestone_id: str | None) -> str:
    """Return `M-x/MS-001` for a milestone, and `M-x` for the mission itself."""
    return f"{mission_id}/{milestone_id}" if milestone_id else mission_id


class Milestone(Record):
    lifecycle: ClassVar[Lifecycle] = MILESTONE

    milestone_id: MilestoneId
    title: Text
    description: str = ""
    status: Annotated[MilestoneStatus, AnyCase]
    owner: str | None = None
    depends_on: Annotated[list[MilestoneId], Distinct] = Field(default_factory=no_items)
    validation_contract_ref: Text
    milestone_ref: str | None = None
    reopened: Annotated[int, SinceFormat2, Field(ge=0, strict=True)] = 0
    """How often it went back to work after a pass. Evidence from before that counts no more."""
    started_at: Time | None = None
    completed_at: Time | None = None

    @property
    def is_done(self) -> bool:
        return self.status in ("passed", "waived")


class Mission(Record, Extended):
    lifecycle: ClassVar[Lifecycle] = MISSION
    immutable: ClassVar[frozenset[str]] = frozenset({"created_at"})

    mission_id: MissionId
    title: Text
    description: str = ""
    status: Annotated[MissionStatus, AnyCase]
    current_milestone_id: MilestoneId | None = None
    milestones: list[Milestone] = Field(min_length=1, max_length=limits.MILESTONES)
    validation_contract_ref: Text
    command_log_ref: str = ""
    owner: str | None = None
    coordinator_session_id: str | None = None
    created_at: Time
    updated_at: Time

    @model_validator(mode="after")
    def _milestone_ids_differ(self) -> Self:
        if len({m.milestone_id.lower() for m in self.milestones}) != len(self.milestones):
            raise ValueError("two milestones have the same id, or ids that differ only in case")
        return self

    @property
    def needs_format_2(self) -> bool:
        return any(milestone.reopened for milestone in self.milestones)

    @cached_property
    def by_id(self) -> dict[str, Milestone]:
        return {milestone.milestone_id: milestone for milestone in self.milestones}

    def unmet_dependencies(self, milestone: Milestone) -> list[str]:
        return [
            id for id in milestone.depends_on if id in self.by_id and not self.by_id[id].is_done
        ]

    def with_milestone(self, milestone: Milestone) -> Self:
        return self.evolve(milestones=list({**self.by_id, milestone.id: milestone}.values()))
