"""When a mission may be activated, blocked, resumed or completed."""

from collections.abc import Iterator
from dataclasses import replace

from git_agent.records.contract import Assertion
from git_agent.records.evidence import Result
from git_agent.records.lifecycle import NEW
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.attestation import review_of
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.transitions import next_command
from git_agent.text import command, listed

MISSION_ASSERTIONS = Rule(
    "mission-assertions",
    Scope.STEP,
    "Activating needs a blocking assertion for every milestone that is not optional.",
)
MISSION_WAITPOINT = Rule(
    "mission-waitpoint",
    Scope.STEP,
    "Blocking needs a pending or blocked waitpoint of the mission, and resuming needs none left.",
)
MISSION_INCOMPLETE = Rule(
    "mission-incomplete",
    Scope.STATE,
    "A completed mission has every milestone passed or waived, no waitpoint left, and passing "
    "evidence for each blocking assertion of its own and of its passed milestones.",
)


@LEGALITY.add(order=7)
def check(change: Change) -> Iterator[Finding]:
    for move in change.moves_of(Mission):
        if move.enters("active"):
            step = _activating if move.source in (NEW, "draft") else _resuming
            yield from step(change, move)
        if move.enters("blocked"):
            yield from _blocking(change, move)
        if move.enters("completed"):
            yield from _completing(change, move)
    for added in change.moves_of(Waitpoint):
        mission = change.before.mission(added.after.mission_id)
        if mission and mission.status == "completed" and added.after.is_waiting:
            cause = f"{mission.id} is completed, so {added.id} cannot hold it up"
            fix = command("waitpoint", "cancel", added.id)
            yield added.finding(MISSION_INCOMPLETE, cause, fix, "mission_id")


def waitpoints_left(change: Change, mission_id: str) -> list[Waitpoint]:
    """Return the waitpoints that held the mission up before this change, and still do."""
    earlier = {waitpoint.id for waitpoint in change.before.waiting_in(mission_id)}
    return [one for one in change.after.waiting_in(mission_id) if one.id in earlier]


def lack_of_evidence(subject: str, assertion: Assertion, latest: Result | None) -> tuple[str, str]:
    """Return the cause and the fix for an assertion that has no passing evidence."""
    state = f"failed ({latest.outcome})" if latest else "has no evidence"
    cause = f"{assertion.id} ({assertion.text}) {state}"
    if assertion.command:
        return cause, command("milestone", "validate", subject)
    return cause, command("milestone", "attest", subject, assertion.id, "-m", "TEXT")


def adding_an_assertion(subject: str) -> str:
    """Return the command that adds an assertion."""
    return command("contract", "add", subject, "TEXT", "--command", "COMMAND")


def _activating(change: Change, move: Move[Mission]) -> Iterator[Finding]:
    def lacks_a_bar(milestone_id: str) -> bool:
        section = change.after.contract(move.id).section(milestone_id)
        return not section.optional and not section.blocking

    bare = [id for id in move.after.by_id if lacks_a_bar(id)]
    # A milestone that this very change adds may have joined after the activation.
    if len(bare) < len(move.after.milestones):
        bare = [id for id in bare if move.before and id in move.before.by_id]
    if bare:
        cause = f"{move.id} cannot be activated: there is no blocking assertion for {listed(bare)}"
        fix = adding_an_assertion(qualified(move.id, bare[0]))
        yield move.finding(MISSION_ASSERTIONS, cause, fix)


def _blocking(change: Change, move: Move[Mission]) -> Iterator[Finding]:
    # In a squash, the waitpoint may have come and gone while the mission is still blocked.
    passed_through = (one.after.mission_id for one in change.moves_of(Waitpoint))
    if not change.after.waiting_in(move.id) and move.id not in passed_through:
        cause = f"{move.id} cannot be blocked, since no waitpoint holds it up"
        fix = command("mission", "block", move.id, "-m", "REASON")
        yield move.finding(MISSION_WAITPOINT, cause, fix)


def _resuming(change: Change, move: Move[Mission]) -> Iterator[Finding]:
    for waitpoint in waitpoints_left(change, move.id):
        cause = f"{move.id} cannot resume while {waitpoint.id} is {waitpoint.status}"
        yield move.finding(MISSION_WAITPOINT, cause, _way_past(waitpoint))


def _completing(change: Change, move: Move[Mission]) -> Iterator[Finding]:
    def finding(cause: str, fix: str) -> Finding:
        return move.finding(MISSION_INCOMPLETE, f"{move.id} cannot complete: {cause}", fix)

    mission = move.after
    for waitpoint in change.after.waiting_in(move.id):
        yield finding(f"{waitpoint.id} is {waitpoint.status}", _way_past(waitpoint))
    for one in mission.milestones:
        if not one.is_done:
            fix = next_command(one.lifecycle, qualified(move.id, one.id), one.status, "passed")
            yield finding(f"{one.id} is {one.status}", fix)
    for milestone_id in owing_evidence(change.after, mission):
        subject = qualified(move.id, milestone_id)
        evidence = change.after.evidence(move.id, milestone_id)
        for assertion in change.after.contract(move.id).section(milestone_id).blocking:
            latest = evidence.latest(assertion)
            if not latest or not latest.passed:
                cause, fix = lack_of_evidence(subject, assertion, latest)
                yield finding(f"in {subject}, {cause}", fix)
            elif assertion.reviewed:
                for unreviewed in review_of(change, mission, milestone_id, latest):
                    yield replace(unreviewed, record=move.id)


def owing_evidence(snapshot: Snapshot, mission: Mission) -> list[str | None]:
    """Return the milestones whose evidence a completion needs. None is the mission itself."""

    def passed_here(milestone_id: str) -> bool:
        imported = snapshot.imported.get(qualified(mission.id, milestone_id))
        is_reopened = mission.by_id[milestone_id].reopened > 0
        return imported is None or imported.status != "passed" or is_reopened

    passed = (one.id for one in mission.milestones if one.status == "passed")
    return [*filter(passed_here, passed), None]


def _way_past(waitpoint: Waitpoint) -> str:
    if waitpoint.status == "pending" and waitpoint.decision_id:
        return f"an approver runs: {command('approve', waitpoint.decision_id)}"
    return f"an approver runs: {command('waitpoint', 'cancel', waitpoint.id)}"
