"""What every rule is given: one state before, one after, and who has a say."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from git_agent.records.mission import Mission
from git_agent.records.model import Model, Record
from git_agent.records.snapshot import Snapshot
from git_agent.rules.authority import Authority
from git_agent.rules.move import Move, moves

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Change:
    before: Snapshot
    after: Snapshot
    authority: Authority
    other_parents: tuple[Snapshot, ...] = ()
    now: datetime | None = None
    """The time at the door, where authority is judged. Legality has no clock."""

    @cached_property
    def paths(self) -> list[str]:
        paths = self.before.changed_paths(self.after)
        versions = ((path, side.file(path)) for side in (self.before, self.after) for path in paths)
        self.after.shelf.prefetch((path, file) for path, file in versions if file)
        return paths

    @cached_property
    def moves(self) -> list[Move[Any]]:
        return moves(self.before, self.after, self.paths)

    def moves_of(self, model: type[R]) -> list[Move[R]]:
        return [move for move in self.moves if type(move.after) is model]

    def added(self, model: type[M]) -> Iterator[tuple[str, M]]:
        for path in self.paths:
            if (stored := self.after.load(model, path)) and not self.before.load(model, path):
                yield path, stored

    @cached_property
    def missions(self) -> list[Mission]:
        """Those that moved, or whose milestones did."""
        paths = dict.fromkeys(move.path for move in self.moves)
        return [mission for path in paths if (mission := self.after.load(Mission, path))]

    def mission_of(self, move: Move[Any]) -> Mission:
        mission = self.after.load(Mission, move.path)
        assert mission is not None
        return mission
