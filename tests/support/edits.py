"""Hand edits in memory, and what the checker says of them."""

import json
from datetime import UTC, datetime

from git_agent.records import layout
from git_agent.rules import authority
from support import memory


class Edits:
    """Uncommitted changes to a `memory.Branch`. It has a Repo's methods for editing files."""

    def __init__(self, branch):
        self.branch, self._files = branch, {}

    @classmethod
    def of_files(cls, files):
        """Start from a project that has these files, its policy among them."""
        return cls(memory.Branch.start(policy=files[layout.POLICY], files=files))

    def read_json(self, name):
        return json.loads(self._files.get(name) or self.branch.text(name))

    def write(self, name, content):
        self._files[name] = content

    def write_json(self, name, data):
        self.write(name, json.dumps(data, indent=2))

    def edit(self, name, **changes):
        self.write_json(name, self.read_json(name) | changes)

    def remove(self, name):
        self._files[name] = None

    def report(self, message=""):
        edited = self.branch.fork()
        edited.write(self._files)
        return memory.report(self.branch.snapshot, edited.snapshot, message=message)

    def broken_rules(self, message=""):
        """Return the ids of the rules that a commit of these changes would break."""
        report = self.report(message)
        findings = (
            report.findings
            or report.skipped_steps()
            or authority.check_commit(report.changes[0], datetime.now(UTC))
        )
        return {finding.rule.id for finding in findings}
