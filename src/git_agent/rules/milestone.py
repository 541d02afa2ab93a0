"""When a milestone may start, pass or be waived."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from git_agent.records import gate_subject, layout
from git_agent.records.contract import Assertion
from git_agent.records.evidence import Result
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.attestation import review_of
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.files import APPEND_ONLY
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.mission import adding_an_assertion, lack_of_evidence, waitpoints_left
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import lack_of_approval
from git_agent.rules.transitions import next_command
from git_agent.text import clip, command, listed

MILESTONE_DEPENDENCIES = Rule(
    "milestone-dependencies", Scope.STATE, "Dependencies exist and have no cycle."
)
MILESTONE_START = Rule(
    "milestone-start",
    Scope.STEP,
    "Starting needs an active mission, and every dependency passed or waived.",
)
MILESTONE_EVIDENCE = Rule(
    "milestone-evidence",
    Scope.STEP,
    "Passing needs an assertion, and passing evidence for each blocking one as it is worded now.",
)
MILESTONE_WAIVER = Rule(
    "milestone-waiver",
    Scope.STEP,
    "Waiving a milestone that is not optional needs an approved decision for `waive:M/MS`.",
    needs_signature=True,
)


@LEGALITY.add(order=8)
def check(change: Change) -> Iterator[Finding]:
    for mission in change.missions:
        yield from _dependencies(mission)
    for move in change.moves_of(Milestone):
        mission = change.mission_of(move)
        if move.enters("in_progress"):
            yield from _starting(change, mission, move)
        if move.target == "passed" and move.enters("passed"):
            yield from _passing(change, mission, move)
        elif move.target == move.source == "passed":
            yield from _keeps_its_evidence(change, mission, move)
        if move.enters("waived"):
            yield from _waiving(change, mission, move)


def _dependencies(mission: Mission) -> Iterator[Finding]:
    def finding(milestone_id: str, cause: str) -> Finding:
        path, id = layout.mission(mission.id), qualified(mission.id, milestone_id)
        fix = "correct depends_on"
        return Finding(MILESTONE_DEPENDENCIES, path, f"{id} {cause}", fix, id, "depends_on")

    for milestone in mission.milestones:
        if unknown := [id for id in milestone.depends_on if id not in mission.by_id]:
            yield finding(milestone.id, f"depends on {listed(unknown)}, which does not exist")
    try:
        TopologicalSorter({one.id: one.depends_on for one in mission.milestones}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        yield finding(cycle[0], f"depends on itself: {clip(' <- '.join(cycle), 200)}")


def _starting(change: Change, mission: Mission, move: Move[Milestone]) -> Iterator[Finding]:
    # A dependency that this very change adds may have come after the start.
    owed = set((move.before or move.after).depends_on)
    # So may the reopening of a dependency.
    owed -= {
        one.after.id
        for one in change.moves_of(Milestone)
        if one.rounds > 0 and one.path == move.path
    }
    unmet = [id for id in mission.unmet_dependencies(move.after) if id in owed]
    if not _was_ever_active(change, mission):
        cause = f"{move.id} cannot start while {mission.id} is {mission.status}"
        fix = next_command(mission.lifecycle, mission.id, mission.status, "active")
        yield move.finding(MILESTONE_START, cause, fix)
    elif unmet:
        first, verb = mission.by_id[unmet[0]], "is" if len(unmet) == 1 else "are"
        cause = f"{move.id} cannot start until {listed(unmet)} {verb} passed or waived"
        fix = next_command(move.lifecycle, qualified(mission.id, first.id), first.status, "passed")
        yield move.finding(MILESTONE_START, cause, fix)


def _was_ever_active(change: Change, mission: Mission) -> bool:
    """Return whether the mission can have been active at some point of this change."""
    earlier = change.before.mission(mission.id)
    if earlier is None or earlier.status == "draft":
        return mission.status != "draft"
    if earlier.status == "blocked":
        # To be blocked still, it must have been blocked again, which takes a new waitpoint.
        has_new_wait = any(one.mission_id == mission.id for _, one in change.added(Waitpoint))
        has_resumed = mission.status != "blocked" or has_new_wait
        return has_resumed and not waitpoints_left(change, mission.id)
    return earlier.status == "active"


def _passing(change: Change, mission: Mission, move: Move[Milestone]) -> Iterator[Finding]:
    old, new = (
        side.contract(mission.id).section(move.after.id) for side in (change.before, change.after)
    )
    if not new.assertions and not old.assertions:
        cause = f"{move.id} has no assertion, so nothing shows that it passed"
        yield move.finding(MILESTONE_EVIDENCE, cause, adding_an_assertion(move.id))
        return
    # An assertion that this very change adds or rewords may have come after the pass.
    # Completing the mission asks for its evidence in any case.
    earlier = old.by_id
    proofs = {
        one.id: proof(change, mission.id, move.after.id, one, earlier.get(one.id, one))
        for one in new.blocking
    }
    owed_ids = {one.id for one in old.blocking}
    if not old.assertions and not any(proofs.values()):
        owed_ids = set(proofs)
    for assertion in new.blocking:
        if (result := proofs[assertion.id]) and assertion.reviewed:
            yield from review_of(change, mission, move.after.id, result)
        elif not result and assertion.id in owed_ids:
            latest = change.after.evidence(mission.id, move.after.id).latest(assertion)
            cause, fix = lack_of_evidence(move.id, assertion, latest)
            yield move.finding(MILESTONE_EVIDENCE, f"{move.id} cannot pass: {cause}", fix)


def proof(
    change: Change, mission_id: str, milestone_id: str, *wordings: Assertion
) -> Result | None:
    """Return a passing result that was the latest at some point of this change."""
    old, new = (side.evidence(mission_id, milestone_id) for side in (change.before, change.after))
    for assertion in wordings:
        outdated = set(old.results_for(assertion)) - {old.latest(assertion)}
        for result in new.results_for(assertion):
            if result.passed and result not in outdated:
                return result
    return None


def _keeps_its_evidence(
    change: Change, mission: Mission, move: Move[Milestone]
) -> Iterator[Finding]:
    old, new = (
        {one.assertion_id for one in side.evidence(mission.id, move.after.id).results if one.passed}
        for side in (change.before, change.after)
    )
    if lost := sorted(old - new):
        path = layout.evidence(mission.id, move.after.id)
        cause = f"{move.id} passed on evidence for {', '.join(lost)}, which is gone"
        yield Finding(APPEND_ONLY, path, cause, Restore(path), move.id, "results")


def _waiving(change: Change, mission: Mission, move: Move[Milestone]) -> Iterator[Finding]:
    # Making a milestone optional after activation is for rules/contract.py to refuse.
    sides = (change.before, change.after)
    if any(side.contract(mission.id).section(move.after.id).optional for side in sides):
        return
    gate = gate_subject.waiver(move.id)
    if why := lack_of_approval(change, gate):
        cause = f"waiving {move.id} needs an approved decision, and {why}"
        fix = command("milestone", "waive", move.id, "--request")
        for asked in change.after.decisions_about(gate):
            if asked.status == "open":
                fix = f"an approver runs: {command('approve', asked.id)}"
        yield move.finding(MILESTONE_WAIVER, cause, fix)
