"""What the checker returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from git_agent.errors import Refused
from git_agent.rules.catalog import Rule


@dataclass(frozen=True)
class Finding:
    rule: Rule
    path: str
    cause: str
    fix: str = field(compare=False)
    """The way out: a command where one exists."""
    record: str = ""
    key: str = field(default="status", compare=False)
    """The field at fault, from which the checker works out `line`."""
    line: int = field(default=0, compare=False)
    commit: str | None = field(default=None, compare=False)
    parent: int = field(default=0, compare=False)
    """For a merge, the parent that the result was compared with."""

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule.id,
            "commit": self.commit,
            "record": self.record or None,
            "path": self.path,
            "line": self.line or 1,
            "message": self.cause,
            "fix": self.fix,
        }


class Illegal(Refused):
    def __init__(self, cause: str, findings: Sequence[Finding], *hints: str) -> None:
        super().__init__(cause, *hints)
        self.findings = findings

    def as_json(self) -> dict[str, object]:
        return {**super().as_json(), "findings": [one.as_json() for one in self.findings]}
