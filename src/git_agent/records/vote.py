"""Signed verdicts, and the mark that an approval has been used."""

from typing import Self

from pydantic import Field

from git_agent.records.decision import Decision, Gate, Verdict
from git_agent.records.model import DecisionId, Model, Text, Time, Version, sha256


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


class Vote(Model):
    schema_version: Version
    statement: Statement
    signature: str | None
    """An armoured SSH signature. Only a revocation in a project with no approver goes without."""

    @property
    def name(self) -> str:
        """Named by content, so that votes cast in parallel never conflict."""
        return f"{self.statement.verdict}-{sha256(self.statement.canonical())[:12]}"


class Use(Model):
    schema_version: Version
    decision_id: DecisionId
    by: Text
    at: Time
