"""A place where work stops until a decision is made."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from git_agent.records.decision import Gate
from git_agent.records.lifecycle import WAITPOINT, Lifecycle
from git_agent.records.model import (
    AnyCase,
    DecisionId,
    Distinct,
    Record,
    Text,
    Time,
    Version,
    WaitpointId,
    instant,
    no_items,
)

WaitpointStatus = Literal["pending", "blocked", "released", "canceled", "expired"]


class Waitpoint(Record):
    lifecycle: ClassVar[Lifecycle] = WAITPOINT
    headline_field: ClassVar[str] = "reason"
    immutable: ClassVar[frozenset[str]] = frozenset({"created_at", "expires_at", "mission_id"})

    schema_version: Version
    waitpoint_id: WaitpointId
    status: Annotated[WaitpointStatus, AnyCase]
    owner_workflow: str = Field(pattern="^/[a-z][a-z0-9-]*$")
    reason: Text
    gate: Gate
    decision_id: DecisionId | None = None
    evidence_refs: Annotated[list[Text], Distinct] = Field(default_factory=no_items)
    release_note: str | None = None
    released_by: str | None = None
    released_at: Time | None = None
    expires_at: Time | None = None
    task_id: str | None = None
    mission_id: str | None = None
    created_at: Time
    updated_at: Time

    @property
    def is_waiting(self) -> bool:
        return self.status in ("pending", "blocked")

    def has_lapsed(self, time: str) -> bool:
        return self.has_lapsed_at(instant(time))

    def has_lapsed_at(self, moment: datetime) -> bool:
        return self.expires_at is not None and moment >= instant(self.expires_at)

    def actor_of(self, source: str, target: str) -> str | None:
        closes = source != target and target == self.status and not self.is_waiting
        return self.released_by if closes else None
