"""Check that a protected branch's gated paths change only by whole, approved, unspent changes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from git_agent.records import gate_subject, layout
from git_agent.records.change_set import ChangeSet, Versions
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.finding import Finding
from git_agent.rules.patches import is_same_patch
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.tally import change_set_of
from git_agent.text import command, listed

MERGE_GATE = Rule(
    "merge-gate",
    Scope.GATE,
    "Gated paths of a protected branch change only by whole, approved, unspent changes.",
)

_Approvals = dict[str, list[str]]
_Files = dict[str, File | None]
# How many commits may edit one file within a change that follows another in the same push.
_MOST_EDITS = 20


class Merge(NamedTuple):
    """A branch that moves forward, taken as one step however many commits it gains."""

    ref: str
    before: Snapshot
    after: Snapshot
    gated_paths: Callable[[list[str]], set[str]]
    objection: Callable[[Decision, Callable[[], bool] | None], str | None]
    """Why a decision cannot be relied on, given a way to ask whether its change has landed."""
    has_landed: Callable[[ChangeSet, set[str]], bool]
    passed_through: Callable[[str], list[File | None]]
    """The versions that the new commits gave a path, newest first."""

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    def gated(self, versions: Versions) -> Versions:
        paths = self.gated_paths(list(versions))
        return {path: both for path, both in versions.items() if path in paths}


@dataclass(frozen=True, eq=False)
class MergeApproval:
    """A decision that asks to merge into this branch, whatever its verdict."""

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
        """The paths at which the change starts from the version that the branch holds."""
        held = self.merge.before.tree.file
        return {path for path, (old, _) in self.versions.items() if held(path) == old}

    def rebased_from(self, undone: Mapping[str, File | None]) -> _Files | None:
        """Return the versions that this change was merged with, if it explains the present ones."""
        starts: _Files = {}
        for path, signed in self.versions.items():
            end = undone.get(path, self.merge.after.tree.file(path))
            blobs, tried = self.merge.after.blob_cache, self._starts(path, end)
            if end == signed[1]:
                starts[path] = signed[0]
            elif start := next((s for s in tried if is_same_patch(blobs, signed, (s, end))), None):
                starts[path] = start
            else:
                return None
        return starts

    def _starts(self, path: str, end: File | None) -> Iterator[File | None]:
        """Yield the branch's version, then those that other changes of this push may have left."""
        yield self.merge.before.tree.file(path)
        between = self.merge.passed_through(path)
        yield from between[between.index(end) + 1 if end in between else 0 :][:_MOST_EDITS]


class Cover(NamedTuple):
    """The approvals that account for a merge, or else the gated paths that none accounts for."""

    candidates: list[MergeApproval]
    approvals: _Approvals
    unexplained: set[str]


def cover_of(merge: Merge) -> Cover:
    """Find the approvals that account for a merge, by undoing their changes one by one."""
    changed = set(merge.gated(versions_between(merge.before, merge.after)))
    candidates = list(_candidates(merge)) if changed else []
    approvals, unexplained = _undo_directly(merge, candidates, changed)
    if unexplained and not (approvals := _undo_in_order(merge, candidates, changed)):
        return Cover(candidates, {}, unexplained)
    return Cover(candidates, approvals, set())


def is_wholly_approved(merge: Merge) -> bool:
    """Return whether approvals cover the merge with no approved change left half done.

    Use this when the starting commit is unchecked, and so may hold half of an approved change.
    """
    cover = cover_of(merge)
    if cover.unexplained:
        return False
    signed = [one for one in _candidates(merge) if not merge.objection(one.decision, None)]
    changes = {one.decision.id: merge.gated(one.change.versions) for one in signed}
    held = {path for one in changes.values() if _ends_at(one, {}, merge.before) for path in one}
    return all(changes[id].keys() <= {*paths, *held} for id, paths in cover.approvals.items())


def _undo_directly(
    merge: Merge, candidates: list[MergeApproval], unexplained: set[str]
) -> tuple[_Approvals, set[str]]:
    """Undo the approved changes that fit, and return them with the paths still unexplained.

    Those that settle most go first, since a stacked branch includes the changes below it.
    """
    undone: _Files = {}
    approvals: _Approvals = {}
    while step := _last_step(
        [
            one
            for one in candidates
            if one.decision.id not in approvals and not unexplained.isdisjoint(one.versions)
        ],
        undone,
    ):
        id, starts = step
        approvals[id] = list(starts)
        undone |= starts
        settled = {path for path, old in starts.items() if merge.before.tree.file(path) == old}
        unexplained = (unexplained | starts.keys()) - settled
    return approvals, unexplained


def _last_step(candidates: list[MergeApproval], undone: _Files) -> tuple[str, _Files] | None:
    """Return an approval that leads to the present files, and the versions that it starts from."""
    exact = (
        one
        for one in candidates
        if _ends_at(one.versions, undone, one.merge.after) and not one.objection
    )
    if best := max(exact, key=lambda one: len(one.settled), default=None):
        return best.decision.id, {path: old for path, (old, _) in best.versions.items()}
    for one in reversed(candidates):
        is_in_play = one.is_new and one.decision.status == "approved"
        if is_in_play and (starts := one.rebased_from(undone)) and not one.objection:
            return one.decision.id, starts
    return None


def _undo_in_order(merge: Merge, candidates: list[MergeApproval], changed: set[str]) -> _Approvals:
    """Undo whole changes, newest first, for a file that one edits and a later one puts back."""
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
    """Return the change's files, less those that the branch already holds as asked.

    That happens when a branch below this one has landed.
    """
    return {
        path: (old, new)
        for path, (old, new) in change.versions.items()
        if not new == before.tree.file(path) == after.tree.file(path)
    }


def stale_paths(versions: Versions, before: Snapshot, after: Snapshot) -> list[str]:
    """Return the paths at which a change is not the one that was asked about."""
    return [
        path
        for path, asked in versions.items()
        if not is_same_patch(
            after.blob_cache, asked, (before.tree.file(path), after.tree.file(path))
        )
    ]


def stale_cause(id: str, paths: list[str]) -> str:
    return f"{id} is stale: {listed(paths)} changed since it was asked"


def _candidates(merge: Merge) -> Iterator[MergeApproval]:
    for decision in sorted(merge.after.all(Decision), key=lambda one: one.created_at):
        is_withdrawn = decision.status in ("canceled", "superseded")
        is_for_this_ref = gate_subject.ref_of(decision.gate) == merge.ref and not is_withdrawn
        if is_for_this_ref and (change := change_set_of(decision.gate, merge.after)):
            yield MergeApproval(merge, decision, change)


def findings(merge: Merge, cover: Cover) -> Iterator[Finding]:
    """Yield a finding for each uncovered path, from the newest decision that was meant for it."""
    candidates, paths = cover.candidates, cover.unexplained
    ask = command("ask", "QUESTION", "--merge-into", merge.branch)
    reasons: dict[str, tuple[str, str, str]] = {}
    for one in reversed(candidates):
        if (meant := paths & one.versions.keys() - reasons.keys()) and (why := _why_not(one, ask)):
            reasons.update(dict.fromkeys(meant, (*why, one.decision.id)))
    newest = next((one for one in reversed(candidates) if one.is_new), None)
    if newest and (added := sorted(paths - reasons.keys())):
        reasons.update(dict.fromkeys(added, (*_stale(newest, added), newest.decision.id)))
    unasked = "no approval covers it", ask, ""
    for path in sorted(paths):
        cause, fix, id = reasons.get(path, unasked)
        cause = f"{path} is gated on {merge.branch}, and {cause}"
        yield Finding(MERGE_GATE, path, cause, fix, id)


def _why_not(one: MergeApproval, ask: str) -> tuple[str, str] | None:
    """Return the cause and the fix, or None for another change that landed long ago."""
    id, held = one.decision.id, one.merge.before.tree.file
    if not one.is_new and any(held(path) != old for path, (old, _) in one.versions.items()):
        return None
    if stale := stale_paths(one.versions, one.merge.before, one.merge.after):
        return _stale(one, stale) if one.is_new else None
    if one.decision.status == "open":
        approve = command("approve", id, "--key", "FILE")
        return f"{id} is open", f"an approver runs: {approve}"
    return one.objection or f"{id} does not fit with the other changes", ask


def _stale(one: MergeApproval, paths: list[str]) -> tuple[str, str]:
    return stale_cause(one.decision.id, paths), command("decision", "refresh", one.decision.id)
