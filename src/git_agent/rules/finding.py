"""What the checker returns, and the line of a file that each finding points at."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from git_agent.errors import Refused
from git_agent.records import codec
from git_agent.records.lifecycle import Step
from git_agent.records.snapshot import Snapshot
from git_agent.rules.rule import Rule
from git_agent.rules.weakening import Weakening
from git_agent.text import command, restore


@dataclass(frozen=True)
class Restore:
    """The fix of dropping an uncommitted edit to a file."""

    path: str
    then: str = ""
    """What to do next, as the rest of the same line."""

    def __str__(self) -> str:
        return restore(self.path) + self.then


@dataclass(frozen=True)
class Resolve:
    """The fix of settling a merge again."""

    def __str__(self) -> str:
        return command("resolve")


Fix = Restore | Resolve | str
"""A way out. Those that a caller must adapt to its situation have a type of their own."""


@dataclass(frozen=True)
class Finding:
    """One breach of a rule: where it is, its cause, and the way out."""

    rule: Rule
    path: str
    cause: str
    fix: Fix = field(compare=False)
    """The way out: a command where one exists."""
    record: str = ""
    key: str = field(default="status", compare=False)
    """The field at fault, from which the checker works out `line`."""
    line: int = field(default=0, compare=False)
    commit: str | None = field(default=None, compare=False)
    parent: int = field(default=0, compare=False)
    """For a merge, the parent that the result was compared with."""
    detail: Step | Weakening | None = None
    """The false trailer or the unapproved weakening, so that nobody has to parse `cause`."""

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule.id,
            "commit": self.commit,
            "record": self.record or None,
            "path": self.path,
            "line": self.line or 1,
            "message": self.cause,
            "fix": str(self.fix),
        }


class Illegal(Refused):
    """A refusal that lists the findings behind it."""

    def __init__(self, cause: str, findings: Sequence[Finding], *hints: str) -> None:
        super().__init__(cause, *hints)
        self.findings = findings

    def as_json(self) -> dict[str, object]:
        return {**super().as_json(), "findings": [one.as_json() for one in self.findings]}


_MILESTONE_ID = re.compile(r'(?<!\\)"milestone_id"\s*:\s*"([^"]*)"', re.I)


class Lines:
    """Finds the line that a finding is about, reading each file only once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._parts: dict[str, dict[str, tuple[int, str]]] = {}
        self._lines: dict[tuple[str, str, str], int] = {}

    def of(self, finding: Finding) -> int:
        return self.of_key(finding.path, finding.record, finding.key)

    def of_key(self, path: str, record_id: str, key: str) -> int:
        if path not in self._parts:
            self._parts[path] = _by_milestone(self._snapshot.text(path) or "")
        parts, milestone_id = self._parts[path], record_id.partition("/")[2]
        if milestone_id not in parts:
            milestone_id, key = "", "milestones"
        if (path, milestone_id, key) not in self._lines:
            lines_above, text = parts[milestone_id]
            self._lines[path, milestone_id, key] = lines_above + codec.line_of(text, [key])
        return self._lines[path, milestone_id, key]


def located(findings: Iterable[Finding], snapshot: Snapshot) -> list[Finding]:
    """Return the findings, each with its line number."""
    lines = Lines(snapshot)
    return [one if one.line else replace(one, line=lines.of(one)) for one in findings]


def _by_milestone(text: str) -> dict[str, tuple[int, str]]:
    """Map each milestone's id to its offset in lines and its text. "" is the whole file."""
    # Keys come in any order, so a milestone starts at the brace before its id.
    starts, searched = [("", 0)], 0
    for found in _MILESTONE_ID.finditer(text):
        starts.append((found[1], max(text.rfind("{", searched, found.start()), searched)))
        searched = found.end()
    parts, lines_above = {}, 0
    for (id, start), (_, end) in pairwise([*starts, ("", len(text))]):
        parts[id] = lines_above, text[start:end]
        lines_above += text.count("\n", start, end)
    return {**parts, "": (0, text)}
