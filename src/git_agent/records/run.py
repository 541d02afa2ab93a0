"""A run: the journal of one session of one agent."""

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from git_agent.records.lifecycle import NEW, RUN, Lifecycle
from git_agent.records.model import AnyCase, Model, Record, RunId, Text, Time, Version, no_items

RunKind = Literal[
    "plan",
    "implement",
    "validate",
    "merge",
    "handoff",
    "dashboard",
    "publish",
    "memory",
    "conversation",
]
RunStatus = Literal["queued", "running", "completed", "failed", "canceled"]

# The types of event that we write, and read back.
COMMAND = "command"
DECISION_MOVED = "decision"
HANDOFF_CREATED = "handoff_created"
HANDOFF_ACCEPTED = "handoff_accepted"


class Event(Model):
    model_config = ConfigDict(extra="allow")

    type: Text
    phase: str | None = None
    status: str | None = None
    activity: str | None = None
    message: str | None = None
    at: Time

    def detail(self, key: str) -> object:
        """Return one of the fields that the schema leaves to each type of event."""
        return (self.model_extra or {}).get(key)


class Run(Record):
    lifecycle: ClassVar[Lifecycle] = RUN
    headline_field: ClassVar[str] = "activity"
    immutable: ClassVar[frozenset[str]] = frozenset({"started_at", "mission_id"})

    schema_version: Version
    run_id: RunId
    task_id: str | None = None
    mission_id: str | None = None
    agent_id: str | None = None
    role: str | None = None
    kind: Annotated[RunKind, AnyCase]
    status: Annotated[RunStatus, AnyCase]
    phase: str | None = None
    activity: str | None = None
    worktree_path: str | None = None
    branch: str | None = None
    base_commit: str | None = None
    head_commit: str | None = None
    started_at: Time
    finished_at: Time | None = None
    updated_at: Time | None = None
    events: list[Event] = Field(default_factory=no_items)
    next_action: str | None = None

    def events_of(self, type: str) -> list[Event]:
        return [event for event in self.events if event.type == type]

    def actor_of(self, source: str, target: str) -> str | None:
        return self.agent_id if source == NEW else None
