"""The line of a file that a finding is about."""

import re
from functools import cache

from git_agent.records import codec
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Finding

_MILESTONE_ID = re.compile(r'(?<!\\)"milestone_id"\s*:\s*"([^"]*)"', re.I)


class Lines:
    """Reads each file once, however many findings it has."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._index = cache(self._read)

    def of(self, finding: Finding) -> int:
        return self.of_key(finding.path, finding.record, finding.key)

    def of_key(self, path: str, record_id: str, key: str) -> int:
        text, starts = self._index(path)
        milestone_id = record_id.partition("/")[2]
        if milestone_id and milestone_id not in starts:
            key = "milestones"
        return codec.line_of(text, [key], starts.get(milestone_id, 0))

    def _read(self, path: str) -> tuple[str, dict[str, int]]:
        text = self._snapshot.text(path) or ""
        # Keys come in any order, so a milestone starts at the brace before its id.
        found = _MILESTONE_ID.finditer(text)
        return text, {one[1]: max(text.rfind("{", 0, one.start()), 0) for one in found}
