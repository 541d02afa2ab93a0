"""Signed verdicts, and the mark that an approval has been used."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import Field

from git_agent.records.change_set import FileChange
from git_agent.records.decision import Decision, Gate, Verdict
from git_agent.records.model import (
    DecisionId,
    Digest,
    Extended,
    Model,
    SinceFormat2,
    Text,
    Time,
    Version,
    no_items,
    sha256,
)

NOES: tuple[Verdict, ...] = ("reject", "revise", "revoke", "stop")
UNKNOWN_ORIGIN = "unknown"
"""In a shallow clone, or before the default branch has an approver."""


class Question(Model):
    """The part of a decision that a vote answers. Change any of it and the vote is void."""

    project: Text
    decision_id: DecisionId
    requested_by: Text
    prompt: Text
    options: list[Text]
    gate: Gate
    mission_id: str | None

    @classmethod
    def of(cls, decision: Decision, project: str) -> Self:
        asked = {name: getattr(decision, name) for name in cls.model_fields if name != "project"}
        return cls(project=project, **asked)

    @property
    def key(self) -> str:
        """A name for all that a vote signs of it, since an id may be used twice."""
        return sha256(self.canonical())


class Statement(Model):
    """Everything that a signature covers."""

    question: Question
    round: int = Field(ge=0)
    """How often the question had been sent back for revision."""
    verdict: Verdict
    option: str | None = None
    subject: str | None = None
    """The successor for `supersede`, and the waitpoint for `dismiss`."""
    rationale: str = ""
    approver: Text
    at: Time
    expires_at: Time | None = None
    once: bool = False
    origin: Annotated[str, SinceFormat2] = ""
    """Names the commits that began the project, which a copy of its files does not share."""
    lifts: Annotated[list[Digest], SinceFormat2] = Field(default_factory=no_items)
    """The noes that the signer was shown, each by the digest of its statement."""
    blocks: Annotated[list[Text], SinceFormat2] = Field(default_factory=no_items)
    """For a no, the waitpoints and the missions that it holds up."""
    files: Annotated[list[FileChange], SinceFormat2] = Field(default_factory=no_items)
    """For a no to a merge, its change, since the requester can take the change set away."""
    redacted_from: Annotated[Digest | None, SinceFormat2] = None
    """The digest that it had when it was signed, if a redaction has changed it since."""

    @cached_property
    def digest(self) -> str:
        return self.redacted_from or sha256(self.canonical())

    @property
    def name(self) -> str:
        """The file's name. It comes from the content, so votes cast in parallel never conflict."""
        return f"{self.verdict}-{self.digest[:12]}"


class Vote(Extended):
    statement: Statement
    signature: str | None
    """An armoured SSH signature. With no approver, a revocation or an answer goes without."""

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def needs_format_2(self) -> bool:
        said = self.statement
        return bool(
            said.origin or said.lifts or said.blocks or said.files or said.redacted_from
        ) or said.verdict in ("stop", "answer")


class Use(Model):
    schema_version: Version
    decision_id: DecisionId
    by: Text
    at: Time
