"""The line of a file that a finding is about."""

import re
from functools import cache
from itertools import pairwise

from git_agent.records import codec
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Finding

_MILESTONE_ID = re.compile(r'(?<!\\)"milestone_id"\s*:\s*"([^"]*)"', re.I)


class Lines:
    """Reads each file once, however many findings it has."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._parts = cache(self._read)
        self._line = cache(self._find)

    def of(self, finding: Finding) -> int:
        return self.of_key(finding.path, finding.record, finding.key)

    def of_key(self, path: str, record_id: str, key: str) -> int:
        milestone_id = record_id.partition("/")[2]
        if milestone_id and milestone_id not in self._parts(path):
            return self._line(path, "", "milestones")
        return self._line(path, milestone_id, key)

    def _find(self, path: str, milestone_id: str, key: str) -> int:
        lines_above, text = self._parts(path)[milestone_id]
        return lines_above + codec.line_of(text, [key])

    def _read(self, path: str) -> dict[str, tuple[int, str]]:
        """Each milestone's text and the lines above it. The whole file is under no name."""
        text = self._snapshot.text(path) or ""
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
