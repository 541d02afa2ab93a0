"""The line of a file that a finding is about."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from git_agent.records import codec
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Finding

_MILESTONE_ID = re.compile(r'(?<!\\)"milestone_id"\s*:\s*"([^"]*)"', re.I)


class Lines:
    """Reads each file once, however many findings it has."""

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
    """Give each finding its line."""
    lines = Lines(snapshot)
    return [one if one.line else replace(one, line=lines.of(one)) for one in findings]


def _by_milestone(text: str) -> dict[str, tuple[int, str]]:
    """Each milestone's text and the lines above it. The whole file is under no name."""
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
