"""What one commit holds, and how much of that is legal."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.finding import Finding


class State(NamedTuple):
    actual: Snapshot
    legal: Snapshot
    held: Mapping[str, File | None] = MappingProxyType({})
    """The files that are illegally changed, each with its last legal content."""
    unrepaired: Sequence[Finding] = ()
    """The findings that no commit has repaired, each with the commit that brought it."""
    unsettled: Sequence[Finding] = ()
    """Those of a merge that taking files back cannot mend, since it lacks a step."""

    @classmethod
    def assumed_legal(cls, snapshot: Snapshot) -> "State":
        return cls(snapshot, snapshot)
