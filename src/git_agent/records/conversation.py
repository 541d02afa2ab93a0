"""A thread that everyday decisions and finished missions are filed under."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from git_agent.records.lifecycle import CONVERSATION, Lifecycle
from git_agent.records.model import (
    AnyCase,
    ConversationId,
    DecisionId,
    HandoffId,
    MissionId,
    Model,
    Record,
    Time,
    Version,
    no_items,
)


class ActiveAgent(Model):
    type: Literal["claude-code", "cortex", "codex", "codey", "human", "other"] = "other"
    agent_id: str | None = None
    session_id: str | None = None


class HandoffNote(Model):
    handoff_id: HandoffId
    from_agent: str
    to_agent: str
    timestamp: Time
    reason: Literal["user_switched_tool", "task_complete", "timeout", "explicit", "session_archive"]
    checksum: str | None = None


class Relations(Model):
    mission_ids: list[MissionId] = Field(default_factory=no_items)
    task_ids: list[str] = Field(default_factory=no_items)
    conversation_ids: list[ConversationId] = Field(default_factory=no_items)


class LiveState(Model):
    latest_turn: int | None = Field(default=None, ge=0)
    active_missions: list[str] = Field(default_factory=no_items)
    pending_decisions: list[str] = Field(default_factory=no_items)
    in_flight_tasks: list[str] = Field(default_factory=no_items)
    checksum: str | None = None


class Conversation(Record):
    lifecycle: ClassVar[Lifecycle] = CONVERSATION
    headline_field: ClassVar[str] = "topic"
    immutable: ClassVar[frozenset[str]] = frozenset({"created_at"})

    schema_version: Version
    conversation_id: ConversationId
    topic: str = ""
    outcome: Annotated[Literal["open", "resolved", "abandoned", "superseded"] | None, AnyCase] = (
        None
    )
    domain: str = ""
    active_agent: ActiveAgent | None = None
    turn_count: int = Field(default=0, ge=0)
    handoffs: list[HandoffNote] = Field(default_factory=no_items)
    summary_ref: str | None = None
    decisions_refs: list[DecisionId] = Field(default_factory=no_items)
    artifact_refs: list[str] = Field(default_factory=no_items)
    relations: Relations = Field(default_factory=Relations)
    live_state: LiveState = Field(default_factory=LiveState, alias="state")
    created_at: Time
    updated_at: Time
