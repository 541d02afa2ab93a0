"""What a merge may take over from one parent without answering to the other."""

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.records.model import Record
from git_agent.records.renumbering import renumber, renumbered_in
from git_agent.records.snapshot import Snapshot
from git_agent.rules import catalog
from git_agent.rules.catalog import Scope
from git_agent.rules.change import Change
from git_agent.rules.finding import Finding

_CLASHES = (catalog.ILLEGAL_STEP, catalog.RECORD_FROZEN, catalog.IMMUTABLE_FIELD)


def aligned(parent: Snapshot, after: Snapshot) -> Snapshot:
    """A parent under the merge's milestone numbers. All its assertions are still owed."""
    for path in parent.changed_paths(after):
        old, new = parent.load(Mission, path), after.load(Mission, path)
        if old and new and (new_ids := renumbered_in(old, new)):
            parent = renumber(parent, old, new_ids)
    return parent


def is_excused(finding: Finding, change: Change) -> bool:
    if finding.rule.scope is Scope.STEP:
        return any(_took_the_step(other, finding, change) for other in change.other_parents)
    if finding.rule.scope is Scope.FORWARD:
        return any(_won_a_clash(other, finding, change) for other in change.other_parents)
    return False


def are_opposed(one: Decision, other: Decision) -> bool:
    answers = {(decision.status, decision.selected_option) for decision in (one, other)}
    return one.has_verdict and other.has_verdict and len(answers) > 1


def is_behind(one: Record, other: Record) -> bool:
    reaches = one.lifecycle.reaches
    return reaches(one.state, other.state) and not reaches(other.state, one.state)


def _took_the_step(other: Snapshot, finding: Finding, change: Change) -> bool:
    if not change.after.load(Mission, finding.path):
        return other.parse(finding.path) == change.after.parse(finding.path)
    # Git joins the lines of one mission from both sides, so only the state can be compared.
    theirs, result = _subject(other, finding), _subject(change.after, finding)
    return theirs is not None and result is not None and theirs.state == result.state


def _won_a_clash(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Where both sides moved a record and neither leads to the other, one side is kept whole."""
    sides = (change.before, other, change.after)
    place = layout.place_of(finding.path)
    ours, theirs, result = (side.mission(place.id) if place else None for side in sides)
    if ours and theirs and theirs == result:
        is_over = theirs.lifecycle.is_final(theirs.status)
        if is_over or ours.created_at != theirs.created_at:
            return other.parse(finding.path) == change.after.parse(finding.path)
    if finding.rule is catalog.APPEND_ONLY and finding.path == layout.use(finding.record):
        return other.parse(finding.path) == change.after.parse(finding.path)
    lost, kept, merged = (_subject(side, finding) for side in sides)
    if finding.rule not in _CLASHES or not lost or not kept or kept != merged:
        return False
    if isinstance(lost, Decision) and isinstance(kept, Decision) and are_opposed(lost, kept):
        return False
    return not is_behind(kept, lost) or finding.rule is catalog.IMMUTABLE_FIELD


def _subject(snapshot: Snapshot, finding: Finding) -> Record | None:
    record = snapshot.load(Record, finding.path)
    milestone_id = finding.record.partition("/")[2]
    return (
        record.by_id.get(milestone_id) if isinstance(record, Mission) and milestone_id else record
    )
