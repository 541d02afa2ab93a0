"""Run a contract's commands, and report each start and end."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from git_agent.git.repository import Repository
from git_agent.git.work_tree import run_command
from git_agent.records.contract import Assertion
from git_agent.records.evidence import outcome_of

DEFAULT_SECONDS = 600


class Attempt(NamedTuple):
    """The outcome of running one assertion's command."""

    subject: str
    """The mission or milestone that the assertion belongs to."""
    assertion: Assertion
    exit_code: int | None
    """None if time ran out."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def blocks(self) -> bool:
        return self.assertion.blocking and not self.passed

    @property
    def outcome(self) -> str:
        return outcome_of(self.exit_code)

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.subject,
            "assertion_id": self.assertion.id,
            "text": self.assertion.text,
            "command": self.assertion.command,
            "blocking": self.assertion.blocking,
            "exit_code": self.exit_code,
            "timed_out": self.exit_code is None,
            "passed": self.passed,
        }


@dataclass(frozen=True)
class Runner:
    seconds: float = DEFAULT_SECONDS
    output: int = 2
    """The file descriptor for the commands' standard output."""
    on_start: Callable[[str, Assertion], None] = lambda subject, assertion: None
    on_end: Callable[[Attempt], None] = lambda attempt: None
    check_canceled: Callable[[], None] = lambda: None

    def run(self, repo: Repository, subject: str, assertion: Assertion) -> Attempt:
        assert assertion.command is not None
        self.on_start(subject, assertion)
        exit_code = run_command(
            repo, assertion.command, self.seconds, self.output, self.check_canceled
        )
        attempt = Attempt(subject, assertion, exit_code)
        self.on_end(attempt)
        return attempt

    def run_all(self, repo: Repository, claims: Iterable[tuple[str, Assertion]]) -> list[Attempt]:
        """Run each command once. Milestones often share one, such as the test suite."""
        by_command: dict[str | None, Attempt] = {}
        attempts = []
        for id, assertion in claims:
            if earlier := by_command.get(assertion.command):
                attempt = Attempt(id, assertion, earlier.exit_code)
                self.on_end(attempt)
            else:
                attempt = by_command[assertion.command] = self.run(repo, id, assertion)
            attempts.append(attempt)
        return attempts
