"""Evidence: the results of running or attesting assertions."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from git_agent.records.contract import Assertion, Wording
from git_agent.records.model import (
    AssertionId,
    Digest,
    Extended,
    MilestoneId,
    MissionId,
    Model,
    SinceFormat2,
    Text,
    Time,
    no_items,
)


def outcome_of(exit_code: int | None) -> str:
    return "timed out" if exit_code is None else f"exit {exit_code}"


class Code(NamedTuple):
    """Two digests that identify the code: of its whole tree, and of its change from a base."""

    digest: str
    change: str | None
    """The digest of how it differs from the default branch, if it does."""


class Result(Model):
    """A command's exit code or, for an assertion with no command, an attestation in words."""

    assertion_id: AssertionId
    text: Text
    command: Text | None = None
    exit_code: int | None = None
    timed_out: bool = False
    attestation: Text | None = None
    code: Digest
    change: Annotated[Digest | None, SinceFormat2] = None
    reopened: Annotated[int, SinceFormat2] = 0
    """That of its milestone when it was made. A review signs this too."""
    by: Text
    at: Time
    signature: str | None = None

    @property
    def passed(self) -> bool:
        if self.command is None:
            return self.attestation is not None
        return self.exit_code == 0 and not self.timed_out

    @property
    def outcome(self) -> str:
        if self.command is None:
            return "attested" if self.passed else "not attested"
        return outcome_of(None if self.timed_out else self.exit_code)

    def is_for(self, code: Code) -> bool:
        """Tell whether it was made on this code, or on this very change to an earlier base."""
        return self.code == code.digest or (self.change is not None and self.change == code.change)

    def statement(self, project: str, subject: str) -> str:
        """Return the text that an approver signs, bound to one milestone of one project."""
        return f"attestation {project} {subject} {self.evolve(signature=None).canonical()}"


class Evidence(Extended):
    mission_id: MissionId
    milestone_id: MilestoneId | None = None
    results: list[Result] = Field(default_factory=no_items)

    @property
    def needs_format_2(self) -> bool:
        return any(result.change or result.reopened for result in self.results)

    def of_round(self, reopened: int) -> Self:
        """Return only the results that were made in one round of the milestone."""
        results = [result for result in self.results if result.reopened == reopened]
        return self if len(results) == len(self.results) else self.evolve(results=results)

    def has_passed(self, assertion: Assertion, code: Code) -> bool:
        """Tell whether the latest result is a pass on exactly this code."""
        latest = self.latest(assertion)
        if latest is None or not latest.passed:
            return False
        return latest.code == code.digest and code.change in (None, latest.change)

    def results_for(self, assertion: Assertion) -> list[Result]:
        return self._by_wording.get((assertion.id, assertion.wording), [])

    @cached_property
    def _by_wording(self) -> dict[tuple[str, Wording], list[Result]]:
        grouped = defaultdict(list)
        for result in self.results:
            grouped[result.assertion_id, Wording(result.text, result.command)].append(result)
        return grouped

    def latest(self, assertion: Assertion) -> Result | None:
        return next(reversed(self.results_for(assertion)), None)

    def with_results(self, results: Iterable[Result]) -> Self:
        """Keep the latest result and the latest pass: a squashed history still needs the pass."""
        kept = self.results
        for new in results:
            kept = [
                old
                for old in kept
                if old.assertion_id != new.assertion_id or (old.passed and not new.passed)
            ]
            kept.append(new)
        return self.evolve(results=kept).spelled_out()
