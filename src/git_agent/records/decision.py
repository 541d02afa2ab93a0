"""A question that needs a person's answer."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from git_agent.records.lifecycle import DECISION, NEW, Lifecycle
from git_agent.records.model import AnyCase, DecisionId, Model, Record, Text, Time, Version

Verdict = Literal["approve", "reject", "revise", "answer", "revoke", "supersede", "dismiss", "stop"]
VERDICT_OF: dict[str, Verdict] = {
    "approved": "approve",
    "rejected": "reject",
    "revision_requested": "revise",
}
STATUS_AFTER = {verdict: status for status, verdict in VERDICT_OF.items()} | {"answer": "canceled"}
"""An answer in words is neither a yes nor a no, and `canceled` is the one end that is neither."""
DEFAULT_OPTIONS = ("approve", "reject", "revise")

DecisionType = Literal["approval", "architecture", "merge", "release", "risk", "lifestyle"]
DecisionStatus = Literal[
    "open", "approved", "rejected", "revision_requested", "canceled", "superseded"
]
Action = Literal[
    "architecture",
    "merge",
    "release",
    "destructive",
    "credential",
    "external_side_effect",
    "lifestyle",
]
ACTIONS: tuple[Action, ...] = get_args(Action)


class Gate(Model):
    """The one thing that an approval allows."""

    action: Annotated[Action, AnyCase]
    resource_ref: Text


class Decision(Record):
    lifecycle: ClassVar[Lifecycle] = DECISION
    headline_field: ClassVar[str] = "prompt"
    immutable: ClassVar[frozenset[str]] = frozenset({"created_at", "requested_by"})

    schema_version: Version
    decision_id: DecisionId
    type: Annotated[DecisionType, AnyCase]
    status: Annotated[DecisionStatus, AnyCase]
    requested_by: Text
    prompt: Text
    options: list[Text] = Field(json_schema_extra={"minItems": 2, "uniqueItems": True})
    selected_option: str | None = None
    resolved_by: str | None = None
    resolved_at: Time | None = None
    rationale: str = ""
    gate: Gate
    task_id: str | None = None
    mission_id: str | None = None
    superseded_by_decision_id: DecisionId | None = None
    created_at: Time
    updated_at: Time

    @property
    def has_verdict(self) -> bool:
        return self.status in VERDICT_OF

    @property
    def is_unsettled(self) -> bool:
        """Whether it is open, or has been sent back to be asked again."""
        return self.status in ("open", "revision_requested")

    @property
    def approvable_options(self) -> list[str]:
        return [o for o in self.options if o.strip().lower() not in ("reject", "revise")]

    def actor_of(self, source: str, target: str) -> str | None:
        if source == NEW:
            return self.requested_by
        return self.resolved_by if source != target and target == self.status else None
