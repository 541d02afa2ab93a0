"""A whole mission, as a person writes it for `mission create --from`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from git_agent import limits
from git_agent.records.model import Model, Text


def _text_alone(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class PlannedAssertion(Model):
    id: str | None = None
    text: Text
    command: Text | None = None
    blocking: bool = True
    advisory: bool = False
    reviewed: bool = False


Assertions = list[Annotated[PlannedAssertion, _text_alone("text")]]


class PlannedMilestone(Model):
    id: str | None = None
    title: Text
    description: str = ""
    owner: str | None = None
    depends_on: list[str | int] = Field(default_factory=list)
    """Ids, titles, or positions counted from 1."""
    optional: bool = False
    assertions: Assertions = Field(default_factory=list)


class Plan(Model):
    id: str | None = None
    title: Text
    description: str = ""
    owner: str | None = None
    assertions: Assertions = Field(default_factory=list)
    milestones: list[Annotated[PlannedMilestone, _text_alone("title")]] = Field(
        min_length=1, max_length=limits.MILESTONES
    )
