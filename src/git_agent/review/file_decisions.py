"""Find the decisions about a file and whether they still stand, for `why` and `review`."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import NamedTuple

from git_agent.history.auditor import Auditor
from git_agent.history.staleness import staleness
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import named_path
from git_agent.records.snapshot import Snapshot, successors
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.tally import change_set_of


class NamedPath(NamedTuple):
    """A gate's resource, read as a path."""

    path: str
    """A file, a folder or a glob."""
    is_document: bool
    """Whether the file is the proposal itself."""

    def among(self, paths: "PathIndex") -> list[str]:
        if self.is_document:
            return [self.path] if self.path in paths.under.get(self.path, ()) else []
        if "*" in self.path:
            return [path for path in paths.all if fnmatchcase(path, self.path)]
        return paths.under.get(self.path, [])


class PathIndex:
    """Paths indexed by each folder above them, so that matching decisions takes linear time."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = list(paths)
        self.under: dict[str, list[str]] = {}
        for path in self.all:
            for place in accumulate(path.split("/"), posixpath.join):
                self.under.setdefault(place, []).append(path)


def path_named_by(decision: Decision) -> NamedPath:
    return NamedPath(*named_path(decision.gate))


@dataclass(frozen=True)
class DecisionsAtCommit:
    """The decisions at one commit, under the policy that governs it."""

    auditor: Auditor
    tip: str
    snapshot: Snapshot
    authority: GoverningPolicy

    def lapse(self, decision: Decision) -> str | None:
        """Return why a decision no longer stands, or None. An imported verdict still stands."""
        if successor := self.successor(decision):
            return f"{decision.id} is superseded by {successor.id}, which is {successor.status}"
        if decision.status == "revision_requested":
            return f"{decision.id} is waiting for a revision"
        return self.status(decision).why_not_proceed(ignoring=("imported", "used"))

    def status(self, decision: Decision) -> ApprovalStatus:
        is_in_play = decision.status == "approved" and not self._is_merged(decision)
        stale = staleness(self.auditor, decision, self.tip) if is_in_play else None
        # An expiry limits when a change may land, and undoes none that has.
        now = None if decision.gate.action == "merge" else datetime.now(UTC)
        return ApprovalStatus(
            decision, self.snapshot, self.authority, now, stale.cause if stale else None
        )

    def _is_merged(self, decision: Decision) -> bool:
        """Tell whether the default branch holds the decision's change set.

        That spares a walk of history for each of the many approvals behind an old file.
        """
        trunk = self.authority.trunk
        return bool(trunk and change_set_of(decision.gate, trunk))

    def successor(self, decision: Decision) -> Decision | None:
        """Return the latest decision in the chain that supersedes this one, if any."""
        _, *later = successors(self.snapshot, decision.id)
        return next(filter(None, map(self.snapshot.decision, reversed(later))), None)
