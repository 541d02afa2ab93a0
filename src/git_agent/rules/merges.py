"""The findings against one parent of a merge that the other parent excuses."""

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.records.model import Record
from git_agent.records.renumbering import Renumbering
from git_agent.records.run import Run
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use
from git_agent.rules.change import Change
from git_agent.rules.contract import CONTRACT_WEAKENED
from git_agent.rules.files import APPEND_ONLY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Scope
from git_agent.rules.transitions import ILLEGAL_STEP, IMMUTABLE_FIELD, RECORD_FROZEN, changed_fields
from git_agent.rules.weakening import named_by, weakenings

_CLASHES = (ILLEGAL_STEP, RECORD_FROZEN, IMMUTABLE_FIELD)
_WRITTEN_ONCE = tuple(f"{layout.ROOT}/{name}/" for name in ("verdicts", "changes", "imports"))


def renumberings(parent: Snapshot, after: Snapshot) -> list[Renumbering]:
    places = filter(None, map(layout.place_of, parent.changed_paths(after)))
    missions = filter(after.mission, dict.fromkeys(p.id for p in places if p.id.startswith("M-")))
    return list(filter(None, (Renumbering.between(parent, after, id) for id in missions)))


def aligned(parent: Snapshot, after: Snapshot) -> Snapshot:
    """Return a parent with its milestones and assertions numbered as in the merge."""
    for renumbering in renumberings(parent, after):
        parent = renumbering.applied_to(parent)
    return parent


def is_excused(finding: Finding, change: Change) -> bool:
    """Return whether another parent of the merge accounts for this finding."""
    excuses = {
        Scope.STEP: [_took_the_step],
        Scope.FORWARD: [
            _won_a_clash,
            _won_a_mission,
            _outlived_a_mission,
            _joined_a_run,
            _won_a_rewording,
        ],
    }.get(finding.rule.scope, [])
    return any(excuse(one, finding, change) for one in change.other_parents for excuse in excuses)


def are_namesakes(one: Record, other: Record) -> bool:
    """Return whether these are two records that were made apart under one id."""
    return not one.immutable.isdisjoint(changed_fields(one, other))


def are_opposed(one: Decision, other: Decision) -> bool:
    """Return whether two versions of a decision hold different verdicts."""
    differ = (one.status, one.selected_option) != (other.status, other.selected_option)
    return one.has_verdict and other.has_verdict and differ and not are_namesakes(one, other)


def is_behind(one: Record, other: Record) -> bool:
    """Return whether `one` can still reach the state of `other`, and not the reverse."""
    reaches, rounds = one.lifecycle.reaches, other.round - one.round
    return reaches(one.state, other.state, rounds) and not reaches(other.state, one.state, -rounds)


def _took_the_step(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse a step that the other parent has already taken."""
    if not change.after.load(Mission, finding.path):
        return _is_taken_whole(other, finding, change)
    # Git joins the lines of one mission from both sides, so only the state can be compared.
    theirs, result = _subject(other, finding), _subject(change.after, finding)
    if theirs is None or result is None:
        return False
    return (theirs.state, theirs.round) == (result.state, result.round)


def _won_a_clash(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse keeping one side whole, where both moved a record and neither leads to the other."""
    lost, kept, merged = (_subject(side, finding) for side in (change.before, other, change.after))
    if finding.rule is APPEND_ONLY and finding.path.startswith(_WRITTEN_ONCE):
        return _is_taken_whole(other, finding, change)
    if not lost or not kept or not merged:
        return False
    if kept == merged and are_namesakes(kept, lost):
        return True
    if isinstance(lost, Decision) and isinstance(kept, Decision) and are_opposed(lost, kept):
        return False
    return finding.rule in _CLASHES and kept == merged and not is_behind(kept, lost)


def _won_a_mission(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse keeping the other side's mission whole, if it is over or only shares the id."""
    ours, theirs, result = _missions(other, finding, change)
    if not ours or not theirs or theirs != result:
        return False
    is_whole = theirs.is_over or are_namesakes(ours, theirs)
    return (
        is_whole
        and change.after.parse(finding.path) == other.parse(finding.path)
        and (finding.path != layout.command_log(theirs.id))
    )


def _outlived_a_mission(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse keeping the work that one side did on a mission which the other ended."""
    ended, going, result = _missions(other, finding, change)
    if not ended or not going or not result or not ended.is_over or going.is_over:
        return False
    reopens = (finding.record, ended.status, result.status) == (ended.id, "completed", going.status)
    is_thawed = finding.rule is RECORD_FROZEN or (finding.rule is ILLEGAL_STEP and reopens)
    is_its_own = finding.record.partition("/")[0] == ended.id
    return is_thawed and is_its_own and _has_more(other, change.before, going)


def _has_more(going: Snapshot, ended: Snapshot, mission: Mission) -> bool:
    """Return whether the side that went on holds work that the other never saw."""
    id, known = mission.id, ended.mission(mission.id)
    assert known is not None
    for key, section in going.contract(id).sections.items():
        if any(one not in ended.contract(id).section(key).assertions for one in section.assertions):
            return True
        if any(r not in ended.evidence(id, key).results for r in going.evidence(id, key).results):
            return True
    pairs = ((one, known.by_id.get(one.id)) for one in mission.milestones)
    if any(not seen or (one != seen and not is_behind(one, seen)) for one, seen in pairs):
        return True
    return any(not ended.file(layout.waitpoint(one.id)) for one in going.waiting_in(id))


def _joined_a_run(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse joining or dropping the events that one side added to a run the other finished."""
    ours, theirs, result = (s.load(Run, finding.path) for s in (change.before, other, change.after))
    if not ours or not theirs or not result:
        return False
    if finding.rule is APPEND_ONLY:
        return result == theirs and theirs.is_over and not is_behind(theirs, ours)
    known = {event.canonical() for event in (*ours.events, *theirs.events)}
    is_joined = ours.differences(result) == ["events"] and all(
        event.canonical() in known for event in result.events
    )
    return finding.rule is RECORD_FROZEN and is_joined


def _won_a_rewording(other: Snapshot, finding: Finding, change: Change) -> bool:
    """Excuse keeping one of two approved changes to the same assertion."""
    mission = change.after.mission(finding.record.partition("/")[0])
    if finding.rule is not CONTRACT_WEAKENED or not mission:
        return False
    spent = (
        other.decision(use.decision_id)
        for _, use in change.added(Use)
        if other.is_used(use.decision_id)
    )
    approved = {one.of for decision in spent if decision for one in named_by(decision.gate)}
    approved -= {one.of for one in weakenings(other, change.after, mission)}
    lowered = weakenings(change.before, change.after, mission)
    return any(one.of in approved and one == finding.detail for one in lowered)


def _is_taken_whole(other: Snapshot, finding: Finding, change: Change) -> bool:
    theirs = other.parse(finding.path)
    return theirs is not None and theirs == change.after.parse(finding.path)


def _missions(other: Snapshot, finding: Finding, change: Change) -> list[Mission | None]:
    place = layout.place_of(finding.path)
    return [
        side.mission(place.id if place else None) for side in (change.before, other, change.after)
    ]


def _subject(snapshot: Snapshot, finding: Finding) -> Record | None:
    record = snapshot.load(Record, finding.path)
    milestone_id = finding.record.partition("/")[2]
    return (
        record.by_id.get(milestone_id) if isinstance(record, Mission) and milestone_id else record
    )
