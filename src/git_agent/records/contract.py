"""What a mission is judged by."""

from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from git_agent import limits
from git_agent.records.model import AssertionId, MilestoneId, MissionId, Model, Text, Version


def _runnable(command: str) -> str:
    if "\0" in command:
        raise ValueError("no shell can run a command that holds a NUL character")
    return command


Command = Annotated[Text, AfterValidator(_runnable)]


class Wording(NamedTuple):
    """What an assertion demands. Evidence counts only for the wording that it was made for."""

    text: str
    command: str | None


class Assertion(Model):
    id: AssertionId
    text: Text
    command: Command | None = None
    blocking: bool = True
    reviewed: bool = False

    @model_validator(mode="after")
    def _run_or_reviewed(self) -> Self:
        if self.reviewed and self.command:
            raise ValueError("an assertion has a command or is reviewed, not both")
        return self

    @property
    def wording(self) -> Wording:
        return Wording(self.text, self.command)


class Section(Model):
    """The assertions of one milestone, or of the mission itself.

    Each section numbers its own assertions, so branches on different milestones never collide.
    """

    milestone_id: MilestoneId | None = None
    optional: bool = False
    assertions: list[Assertion] = Field(default_factory=list)

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({assertion.id.lower() for assertion in self.assertions}) != len(self.assertions):
            raise ValueError("two assertions have the same id")
        return self

    @property
    def blocking(self) -> list[Assertion]:
        return [assertion for assertion in self.assertions if assertion.blocking]

    @cached_property
    def by_id(self) -> dict[str, Assertion]:
        return {assertion.id: assertion for assertion in self.assertions}


class Contract(Model):
    schema_version: Version
    mission_id: MissionId
    assertions: list[Assertion] = Field(default_factory=list)
    milestones: list[Section] = Field(default_factory=list, max_length=limits.MILESTONES)

    @model_validator(mode="after")
    def _one_section_each(self) -> Self:
        if len(self.sections) != len(self.milestones) + 1:
            raise ValueError("each entry of milestones needs a milestone_id of its own")
        return self

    @cached_property
    def sections(self) -> dict[str | None, Section]:
        """By milestone id; the mission's own section is under None."""
        own = Section(assertions=self.assertions)
        return {section.milestone_id: section for section in (own, *self.milestones)}

    def section(self, milestone_id: str | None) -> Section:
        return self.sections.get(milestone_id) or Section(milestone_id=milestone_id)

    def with_section(self, section: Section) -> Self:
        own, *rest = {**self.sections, section.milestone_id: section}.values()
        return self.evolve(assertions=own.assertions, milestones=rest).spelled_out()
