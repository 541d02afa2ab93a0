"""The schema of the plan that a person writes for `mission create --from`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from git_agent import limits
from git_agent.records.contract import Assertion, Command, Pin, Section
from git_agent.records.model import AssertionId, MilestoneId, MissionId, Model, Text, prefixed
from git_agent.text import clip


def _text_shorthand(model: type[Model], key: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value,
        json_schema_input_type=model | str,
    )


def _typed_id(prefix: str) -> BeforeValidator:
    return BeforeValidator(
        lambda id: prefixed(prefix, str(id).strip(" ")) if type(id) in (str, int) else id,
        json_schema_input_type=str | int | None,
    )


def _error_at(location: tuple[int | str, ...], error: ValueError) -> ValidationError:
    """Return a validation error at one place in the plan, so that its line can be reported."""
    return ValidationError.from_exception_data(
        "Plan", [{"type": "value_error", "loc": location, "input": None, "ctx": {"error": error}}]
    )


_OneOrMore = BeforeValidator(
    lambda value: [value] if type(value) in (str, int) else value,
    json_schema_input_type=list[str | int] | str | int,
)


class PlannedAssertion(Model):
    id: Annotated[AssertionId | None, _typed_id("VC")] = None
    text: Text
    command: Command | None = None
    blocking: bool = True
    advisory: bool = False
    reviewed: bool = False
    pins: list[Pin] = Field(default_factory=list)

    @model_validator(mode="after")
    def _makes_an_assertion(self) -> Self:
        self.numbered("VC-001")
        return self

    def numbered(self, id: str) -> Assertion:
        """Return the assertion, with `id` unless it has an id of its own."""
        return Assertion(
            id=self.id or id,
            text=self.text,
            command=self.command,
            blocking=self.blocking and not self.advisory,
            reviewed=self.reviewed,
            pins=tuple(dict.fromkeys(self.pins)),
        )


class _WithAssertions(Model):
    title: Text
    description: str = ""
    owner: str | None = None
    assertions: list[Annotated[PlannedAssertion, _text_shorthand(PlannedAssertion, "text")]] = (
        Field(default_factory=list)
    )

    @model_validator(mode="after")
    def _makes_a_section(self) -> Self:
        Section(assertions=self.numbered_assertions)
        return self

    @cached_property
    def numbered_assertions(self) -> list[Assertion]:
        return [one.numbered(f"VC-{n:03}") for n, one in enumerate(self.assertions, 1)]


class PlannedMilestone(_WithAssertions):
    id: Annotated[MilestoneId | None, _typed_id("MS")] = None
    depends_on: Annotated[list[str | int], _OneOrMore] = Field(default_factory=list)
    """Ids, titles, or positions counted from 1."""
    optional: bool = False

    def section(self, id: str) -> Section:
        return Section(milestone_id=id, optional=self.optional, assertions=self.numbered_assertions)


class Plan(_WithAssertions):
    id: Annotated[MissionId | None, _typed_id("M")] = None
    milestones: list[Annotated[PlannedMilestone, _text_shorthand(PlannedMilestone, "title")]] = (
        Field(min_length=1, max_length=limits.MILESTONES)
    )

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        if len({id.lower() for id in self.by_id}) != len(self.milestones):
            raise ValueError(
                "two milestones have the same id; without one, the first is MS-001, and so on"
            )
        for index, milestone in enumerate(self.milestones):
            try:
                self.dependencies(milestone)
            except ValueError as error:
                raise _error_at(("milestones", index, "depends_on"), error) from None
        return self

    @cached_property
    def by_id(self) -> dict[str, PlannedMilestone]:
        return {one.id or f"MS-{n:03}": one for n, one in enumerate(self.milestones, 1)}

    def dependencies(self, milestone: PlannedMilestone) -> list[str]:
        return [self._id_of(str(name)) for name in milestone.depends_on]

    def _id_of(self, name: str) -> str:
        found: Sequence[str] = self._meanings.get(name.strip().casefold(), ())
        if len(found) == 1:
            return found[0]
        why = f"could be {' or '.join(found[:3])}" if found else "is not a milestone of this plan"
        raise ValueError(f"{clip(name, 60)!r} {why}")

    @cached_property
    def _meanings(self) -> dict[str, list[str]]:
        meanings = defaultdict(list)
        for position, (id, one) in enumerate(self.by_id.items(), 1):
            for name in {str(position), id[3:].casefold(), one.title.strip().casefold()}:
                meanings[name].append(id)
        return {**meanings, **{id.casefold(): [id] for id in self.by_id}}
