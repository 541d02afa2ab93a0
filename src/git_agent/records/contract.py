"""The validation contract: the assertions that a mission is judged by."""

import posixpath
from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from git_agent import limits
from git_agent.names import ROOT
from git_agent.records.model import (
    AssertionId,
    Extended,
    MilestoneId,
    MissionId,
    Model,
    SinceFormat2,
    Text,
    no_items,
)


def _runnable(command: str) -> str:
    if "\0" in command:
        raise ValueError("no shell can run a command that holds a NUL character")
    return command


def _inside_the_code(typed: str) -> str:
    path = posixpath.normpath(typed)
    if path.partition("/")[0] in ("", ".", "..", ROOT):
        raise ValueError(f"{typed!r} is not a path in the code; give one such as tests/check.sh")
    return path


Command = Annotated[Text, AfterValidator(_runnable)]
Pin = Annotated[Text, AfterValidator(_inside_the_code)]
"""A file or a folder, from the top of the work tree."""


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
    pins: Annotated[tuple[Pin, ...], SinceFormat2] = ()
    """What it is judged by, besides the scripts that its command runs."""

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
    assertions: list[Assertion] = Field(default_factory=no_items)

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


class Contract(Extended):
    mission_id: MissionId
    assertions: list[Assertion] = Field(default_factory=no_items)
    milestones: list[Section] = Field(default_factory=no_items, max_length=limits.MILESTONES)

    @model_validator(mode="after")
    def _one_section_each(self) -> Self:
        if len(self.sections) != len(self.milestones) + 1:
            raise ValueError("each entry of milestones needs a milestone_id of its own")
        return self

    @property
    def needs_format_2(self) -> bool:
        return any(one.pins for section in self.sections.values() for one in section.assertions)

    @cached_property
    def sections(self) -> dict[str | None, Section]:
        """The sections by milestone id. The mission's own is under None."""
        own = Section(assertions=self.assertions)
        return {section.milestone_id: section for section in (own, *self.milestones)}

    def section(self, milestone_id: str | None) -> Section:
        return self.sections.get(milestone_id) or Section(milestone_id=milestone_id)

    def with_section(self, section: Section) -> Self:
        own, *rest = {**self.sections, section.milestone_id: section}.values()
        return self.evolve(assertions=own.assertions, milestones=rest).spelled_out()
