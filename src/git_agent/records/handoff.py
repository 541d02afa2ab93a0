"""A handoff: what one agent leaves for the next. It never changes once it is recorded."""

from typing import ClassVar, Literal

from pydantic import Field

from git_agent.records.lifecycle import HANDOFF, Lifecycle
from git_agent.records.model import HandoffId, Model, Record, Text, Time, Version, no_items


class Sender(Model):
    agent_id: Text
    model: Text
    session_id: str | None = None


class Recipient(Model):
    role: Text
    model_pref: list[str]
    required_capabilities: list[str]


class Progress(Model):
    current_step: Text
    completed_steps: list[str]
    in_progress: str
    remaining_steps: list[str]


class Artifacts(Model):
    completed: list[str]
    context_snapshot_ref: str
    markdown_ref: str
    artifact_refs: list[str] = Field(default_factory=no_items)


class CommandRun(Model):
    command: str
    exit_code: int | None
    summary: str = ""


class Verification(Model):
    commands_run: list[CommandRun]
    commands_needed: list[str]
    known_failures: list[str]


class GraphContext(Model):
    subgraph_ref: str = ""
    query: str = ""
    included_symbols: list[str] = Field(default_factory=no_items)


class Handoff(Record):
    lifecycle: ClassVar[Lifecycle] = HANDOFF
    headline_field: ClassVar[str] = "next_action"

    schema_version: Version
    handoff_id: HandoffId
    mode: Literal["HUMAN_RESUME", "AGENT_RESUME"]
    sender: Sender = Field(alias="from")
    to: Recipient
    task_id: Text
    mission_id: str | None = None
    task_progress: Progress
    artifacts: Artifacts
    next_action: Text
    constraints: list[str]
    verification: Verification
    graphify_context: GraphContext | None = None
    shared_context_ref: str | None = None
    context_budget_hint: int | None = Field(default=None, ge=0)
    produced_at: Time

    def actor_of(self, source: str, target: str) -> str | None:
        return self.sender.agent_id
