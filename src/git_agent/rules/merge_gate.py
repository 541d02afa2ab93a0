"""The gated paths of a protected branch change only by whole, approved, unspent changes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from git_agent.records import layout, resources
from git_agent.records.change_set import ChangeSet, Versions
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.tally import change_set_of
from git_agent.text import listed

_Approvals = dict[str, list[str]]


@dataclass(frozen=True)
class Merge:
    """A branch that moves forward, taken as one step however many commits it gains."""

    ref: str
    before: Snapshot
    after: Snapshot
    gated_paths: Callable[[list[str]], set[str]]
    objection: Callable[[Decision, Callable[[], bool] | None], str | None]
    """Why a decision cannot be relied on, given a way to ask whether its change has landed."""
    has_landed: Callable[[ChangeSet, set[str]], bool]

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    def gated(self, versions: Versions) -> Versions:
        paths = self.gated_paths(list(versions))
        return {path: both for path, both in versions.items() if path in paths}


@dataclass(frozen=True)
class Candidate:
    """A request to merge into this branch, whatever its verdict."""

    merge: Merge
    decision: Decision
    change: ChangeSet

    @cached_property
    def versions(self) -> Versions:
        return self.merge.gated(outstanding(self.change, self.merge.before, self.merge.after))

    @cached_property
    def objection(self) -> str | None:
        return self.merge.objection(self.decision, self._has_landed)

    def _has_landed(self) -> bool:
        return self.merge.has_landed(
            self.change, self.merge.gated_paths(list(self.change.versions))
        )

    @property
    def is_new(self) -> bool:
        return not self.merge.before.file(layout.change_set(self.change.digest))

    @cached_property
    def settled(self) -> set[str]:
        """The paths where it starts from what the branch holds."""
        held = self.merge.before.tree.file
        return {path for path, (old, _) in self.versions.items() if held(path) == old}


@dataclass(frozen=True)
class Cover:
    """The approvals that account for a merge, or else the gated paths that none accounts for."""

    candidates: list[Candidate]
    approvals: _Approvals
    unexplained: set[str]


def cover_of(merge: Merge) -> Cover:
    """Undo approved changes until the gated paths are as they were before."""
    changed = set(merge.gated(versions_between(merge.before, merge.after)))
    candidates = list(_candidates(merge)) if changed else []
    approvals, unexplained = _undo_directly(merge, candidates, changed)
    if unexplained and not (approvals := _undo_in_order(merge, candidates, changed)):
        return Cover(candidates, {}, unexplained)
    return Cover(candidates, approvals, set())


def is_wholly_approved(merge: Merge) -> bool:
    """For a start that nobody vouches for, which might hold one half of an approved change."""
    cover = cover_of(merge)
    if cover.unexplained:
        return False
    signed = [one for one in _candidates(merge) if not merge.objection(one.decision, None)]
    changes = {one.decision.id: merge.gated(one.change.versions) for one in signed}
    held = {path for one in changes.values() if _ends_at(one, {}, merge.before) for path in one}
    return all(changes[id].keys() <= {*paths, *held} for id, paths in cover.approvals.items())


def _undo_directly(
    merge: Merge, candidates: list[Candidate], unexplained: set[str]
) -> tuple[_Approvals, set[str]]:
    """Those first that settle most, since a stacked branch includes the changes below it."""
    undone: dict[str, File | None] = {}
    approvals: _Approvals = {}

    def fits(one: Candidate) -> bool:
        return (
            one.decision.id not in approvals
            and not unexplained.isdisjoint(one.versions)
            and _ends_at(one.versions, undone, merge.after)
            and not one.objection
        )

    while best := max(filter(fits, candidates), key=lambda one: len(one.settled), default=None):
        approvals[best.decision.id] = list(best.versions)
        undone.update((path, old) for path, (old, _) in best.versions.items())
        unexplained = (unexplained | best.versions.keys()) - best.settled
    return approvals, unexplained


def _undo_in_order(merge: Merge, candidates: list[Candidate], changed: set[str]) -> _Approvals:
    """Newest first and whole, for a file that one change edits and a later one puts back."""
    undone = {path: merge.after.tree.file(path) for path in changed}
    approvals: _Approvals = {}
    for one in reversed(candidates):
        versions = merge.gated(one.change.versions) if one.is_new else {}
        if versions and _ends_at(versions, undone, merge.after) and not one.objection:
            approvals[one.decision.id] = list(versions)
            undone.update((path, old) for path, (old, _) in versions.items())
            if all(merge.before.tree.file(path) == file for path, file in undone.items()):
                return approvals
    return {}


def _ends_at(versions: Versions, undone: Mapping[str, File | None], after: Snapshot) -> bool:
    return all(
        undone.get(path, after.tree.file(path)) == new for path, (_, new) in versions.items()
    )


def versions_between(before: Snapshot, after: Snapshot) -> Versions:
    return {path: (old, new) for path, old, new in before.code_changes(after)}


def outstanding(change: ChangeSet, before: Snapshot, after: Snapshot) -> Versions:
    """Less the files that are as asked already, as when a branch below this one has landed."""
    return {
        path: (old, new)
        for path, (old, new) in change.versions.items()
        if not new == before.tree.file(path) == after.tree.file(path)
    }


def stale_paths(versions: Versions, before: Snapshot, after: Snapshot) -> list[str]:
    """The paths where a change is not the one that was asked about."""
    return [
        path
        for path, asked in versions.items()
        if asked != (before.tree.file(path), after.tree.file(path))
    ]


def stale_cause(id: str, paths: list[str]) -> str:
    return f"{id} is stale: {listed(paths)} changed since it was asked"


def _candidates(merge: Merge) -> Iterator[Candidate]:
    for decision in sorted(merge.after.all(Decision), key=lambda one: one.created_at):
        is_withdrawn = decision.status in ("canceled", "superseded")
        is_for_this_ref = resources.ref_of(decision.gate) == merge.ref and not is_withdrawn
        if is_for_this_ref and (change := change_set_of(decision.gate, merge.after)):
            yield Candidate(merge, decision, change)
