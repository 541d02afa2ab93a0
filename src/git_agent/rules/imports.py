"""Check imports. Imported records skip the usual steps, so the import itself needs approval."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from git_agent.records import gate_subject, layout
from git_agent.records.import_manifest import ImportedRecord, ImportManifest, Terms
from git_agent.records.lifecycle import NEW
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.model import Record, sha256
from git_agent.records.snapshot import Snapshot
from git_agent.rules import contract, milestone, mission, transitions
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import lack_of_approval

IMPORT_UNAPPROVED = Rule(
    "import-unapproved",
    Scope.STEP,
    "An import holds what its manifest lists and, once the policy lists an approver, is approved.",
    needs_signature=True,
)

_AGAIN = "undo this change, and let git agent import PATH make it"


@LEGALITY.add(order=11)
def check(change: Change) -> Iterator[Finding]:
    for path, manifest in change.added(ImportManifest):
        if change.authority.policy.needs_signatures and (
            why := lack_of_approval(change, gate_subject.import_of(manifest.digest))
        ):
            cause = f"an import needs an approved decision, and {why}"
            fix = "an approver runs: git agent import PATH --sign-with KEY"
            yield Finding(IMPORT_UNAPPROVED, path, cause, fix, key="source")
        for cause in _untruths(change, manifest):
            yield Finding(IMPORT_UNAPPROVED, path, cause, _AGAIN, key="records")
        yield from _carried_on_legally(change, manifest.unfinished)


def entry_for(id: str, record: Record, snapshot: Snapshot) -> ImportedRecord:
    """Return a record's entry in a manifest. A mission's digest covers its contract too."""
    terms = snapshot.contract(id).canonical() if isinstance(record, Mission) else ""
    return ImportedRecord(id=id, status=record.state, digest=sha256(record.canonical() + terms))


def was_judged_here(id: str, snapshot: Snapshot) -> bool:
    """Return whether a record has votes or evidence, which no import brings."""
    owner, _, milestone_id = id.partition("/")
    return bool(snapshot.votes(id) or snapshot.file(layout.evidence(owner, milestone_id or None)))


def _untruths(change: Change, manifest: ImportManifest) -> Iterator[str]:
    """Yield each way in which the manifest differs from what the change brings.

    Being listed changes how a record is judged for good, so the list must be exact.
    """
    moves = {move.id: move for move in change.moves}
    spelled_out = {id for terms in manifest.unfinished for id in _ids_in(terms.mission)}
    for terms in manifest.unfinished:
        if (move := moves.get(terms.mission.id)) and move.imported_as != terms.mission.status:
            yield f"the import has a plan for {move.id}, but does not add that mission"
    for entry in manifest.records:
        move = moves.get(entry.id)
        if change.before.imported.get(entry.id) == entry:
            continue  # Two branches imported overlapping sets.
        enters = move is not None and move.imported_as == entry.status
        if change.before.locate(entry.id.partition("/")[0])[1]:
            if not enters or was_judged_here(entry.id, change.before):
                yield f"the import lists {entry.id}, which has a history of its own here"
        elif move and enters:
            if entry.id not in spelled_out and not _is_as_listed(change, move, entry):
                yield f"{entry.id} is not the record that the import lists"
        elif move or "/" not in entry.id or entry.id not in spelled_out:
            yield f"the import lists {entry.id} as {entry.status}, but adds no such record"


def _ids_in(one: Mission) -> list[str]:
    return [one.id, *(qualified(one.id, id) for id in one.by_id)]


def _is_as_listed(change: Change, move: Move[Any], entry: ImportedRecord) -> bool:
    """Return whether a record matches its entry, allowing for later steps in a squash."""
    if entry_for(move.id, move.after, change.after) == entry:
        return True
    if isinstance(move.after, Mission | Milestone):
        return False
    return move.target != entry.status or entry.status in move.lifecycle.exits(NEW)


def _carried_on_legally(change: Change, unfinished: list[Terms]) -> Iterator[Finding]:
    """Check the steps that a squash takes on a mission after importing it."""
    altered = [
        model
        for terms in unfinished
        if not change.before.mission(id := terms.mission.id)
        and (terms.mission, terms.contract) != (change.after.mission(id), change.after.contract(id))
        for model in (terms.mission, terms.contract)
    ]
    if altered:
        since_import = replace(change, before=change.before.with_models(*altered))
        for rule in (transitions, mission, milestone, contract):
            yield from rule.check(since_import)
