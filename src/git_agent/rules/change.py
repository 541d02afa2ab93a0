"""The input of every check: two snapshots, and the records that differ between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from git_agent.records import layout
from git_agent.records.contract import Contract
from git_agent.records.evidence import Evidence
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.lifecycle import NEW, Lifecycle
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Model, Record
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use, Vote
from git_agent.rules.finding import Finding, Fix
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.rule import Rule

R = TypeVar("R", bound=Record)


class Move(NamedTuple, Generic[R]):
    """One record's net change, which any number of steps may have made."""

    id: str
    path: str
    before: R | None
    after: R
    imported_as: str | None = None

    @property
    def lifecycle(self) -> Lifecycle:
        return self.after.lifecycle

    @property
    def source(self) -> str:
        """The state that it leaves. An imported record starts at the state that it came in with."""
        return self.before.state if self.before else self.imported_as or NEW

    @property
    def target(self) -> str:
        return self.after.state

    @property
    def rounds(self) -> int:
        """How often it is reopened. Less than none is a reopening undone."""
        return self.after.round - (self.before.round if self.before else 0)

    @property
    def route(self) -> tuple[str, ...] | None:
        """The shortest legal way from source to target, if there is one."""
        return self.lifecycle.route(self.source, self.target, self.rounds)

    @property
    def is_step(self) -> bool:
        """Whether it is more than an edit."""
        return self.source != self.target or bool(self.rounds)

    def enters(self, state: str) -> bool:
        """Return whether the shortest legal way from source to target steps into this state."""
        return state in (self.route or ())[1:]

    def finding(self, rule: Rule, cause: str, fix: Fix, key: str = "status") -> Finding:
        return Finding(rule, self.path, cause, fix, self.id, key)


def moves(before: Snapshot, after: Snapshot, paths: list[str]) -> list[Move[Any]]:
    """Return the net change of each record that these changed paths belong to."""
    imported = {
        record.id: record.status
        for path in paths
        if not before.file(path) and (manifest := after.load(ImportManifest, path))
        for record in manifest.records
    }
    # A record also moves when a file that belongs to it does, such as a vote or evidence.
    owners: dict[str, set[str | None]] = {}
    for path in paths:
        place = layout.place_of(path)
        if not place or before.parse(path) == after.parse(path):
            continue
        if place.model in (Vote, Use):
            owners.setdefault(layout.decision(place.id), set())
        elif place.model in (Contract, Evidence):
            touched = owners.setdefault(layout.mission(place.id), set())
            touched.update([place.milestone] if place.model is Evidence else [])
        else:
            owners.setdefault(path, set())

    found: list[Move[Any]] = []
    for path, new_evidence in owners.items():
        old, new = before.load(Record, path), after.load(Record, path)
        if isinstance(new, Mission):
            found += _mission_moves(before, after, new, new_evidence, imported)
        elif new:
            found.append(Move(new.id, path, old, new, None if old else imported.get(new.id)))
    adopted = {move.id: move for move in _adoptions(before, after, imported, found)}
    return [*(move for move in found if move.id not in adopted), *adopted.values()]


def _adoptions(
    before: Snapshot, after: Snapshot, imported: dict[str, str], found: list[Move[Any]]
) -> Iterator[Move[Any]]:
    """Yield a move for each record from before `init` that an import lists, changed or not."""
    brought = {move.id for move in found if not move.before}
    for id, status in imported.items():
        if id not in brought and id not in before.imported:
            (path, old), (_, new) = before.locate(id), after.locate(id)
            if path and old and new and old.state == status:
                yield Move(id, path, old, new, status)


def _mission_moves(
    before: Snapshot,
    after: Snapshot,
    new: Mission,
    new_evidence: set[str | None],
    imported: dict[str, str],
) -> Iterator[Move[Any]]:
    path, old = layout.mission(new.id), before.mission(new.id)
    old_contract, new_contract = before.contract(new.id), after.contract(new.id)

    def has_other_terms(milestone_id: str | None) -> bool:
        reworded = old_contract.section(milestone_id) != new_contract.section(milestone_id)
        return reworded or milestone_id in new_evidence

    if old is None:
        yield Move(new.id, path, None, new, imported.get(new.id))
    elif (
        set(old.differences(new)) - {"milestones", "schema_version"}
        or [id for id in new.by_id if id in old.by_id] != list(old.by_id)
        or has_other_terms(None)
    ):
        yield Move(new.id, path, old, new)
    for milestone in new.milestones:
        id, earlier = qualified(new.id, milestone.id), old.by_id.get(milestone.id) if old else None
        if earlier != milestone or has_other_terms(milestone.id):
            yield Move(id, path, earlier, milestone, None if old else imported.get(id))


M = TypeVar("M", bound=Model)


@dataclass(frozen=True, eq=False)
class Change:
    """The state before and after a commit or a push, and the policy that governs it."""

    before: Snapshot
    after: Snapshot
    authority: GoverningPolicy
    other_parents: tuple[Snapshot, ...] = ()
    now: datetime | None = None
    """The time at which a ref moves, when authority is judged. Legality has no clock."""

    @property
    def time(self) -> datetime:
        """`now`, for a check of authority, which is always given one."""
        assert self.now is not None
        return self.now

    @cached_property
    def paths(self) -> list[str]:
        paths = self.before.changed_paths(self.after)
        versions = ((path, side.file(path)) for side in (self.before, self.after) for path in paths)
        self.after.blob_cache.prefetch((path, file) for path, file in versions if file)
        return paths

    @cached_property
    def moves(self) -> list[Move[Any]]:
        return moves(self.before, self.after, self.paths)

    def moves_of(self, model: type[R]) -> list[Move[R]]:
        return [move for move in self.moves if type(move.after) is model]

    def added(self, model: type[M]) -> Iterator[tuple[str, M]]:
        """Yield each file of this model that the change adds, with its path."""
        for path in self.paths:
            if (stored := self.after.load(model, path)) and not self.before.load(model, path):
                yield path, stored

    @cached_property
    def missions(self) -> list[Mission]:
        """The missions that changed, or whose milestones did."""
        paths = dict.fromkeys(move.path for move in self.moves)
        return [mission for path in paths if (mission := self.after.load(Mission, path))]

    def mission_of(self, move: Move[Any]) -> Mission:
        mission = self.after.load(Mission, move.path)
        assert mission is not None
        return mission
