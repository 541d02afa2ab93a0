"""Tools that advance a mission."""

import os
import tempfile
from collections.abc import Callable
from typing import IO, Annotated, Any, Literal

from pydantic import Field

from git_agent.errors import AgentError, Refused
from git_agent.missions import completion, milestones, missions, planning, validation
from git_agent.missions.contracts import find_assertion
from git_agent.missions.plan_file import Plan
from git_agent.missions.runner import DEFAULT_SECONDS, Runner
from git_agent.records import lookup
from git_agent.records.mission import qualified
from git_agent.records.run import RunKind
from git_agent.runs import handoffs, runs
from git_agent.text import command
from git_agent.write.session import Session

MilestoneId = Annotated[str, Field(description="Such as M-x/MS-001.")]
Subject = Annotated[str | None, Field(description="M-x or M-x/MS-001. By default, your own.")]
Timeout = Annotated[float, Field(gt=0, le=86_400, description="Seconds for each command.")]
_OUTPUT_BYTES = 4_000


def mission_create(session: Session, plan: Plan) -> dict[str, Any]:
    """Draft a mission. Each milestone that is not optional needs a blocking assertion."""
    return planning.create(session, plan).as_json()


def mission_activate(session: Session, id: str) -> dict[str, Any]:
    """Begin a drafted mission. From here on, lowering its bar needs an approval."""
    return missions.activate(session, id).as_json()


def mission_resume(session: Session, id: str) -> dict[str, Any]:
    """Go on with a blocked mission, once no waitpoint is left."""
    return missions.resume(session, id).as_json()


def mission_complete(
    session: Session, id: str, note: str = "", timeout: Timeout = DEFAULT_SECONDS
) -> dict[str, Any]:
    """Run the commands that lack evidence for the present code, and finish the mission."""
    return _with_output(
        lambda runner: completion.complete(session, id, runner, note).as_json(), timeout
    )


def milestone_start(session: Session, id: MilestoneId) -> dict[str, Any]:
    """Begin a milestone, or take it up again after a block or a failure."""
    return milestones.start(session, id).as_json()


def milestone_block(session: Session, id: MilestoneId, reason: str) -> dict[str, Any]:
    """Record that a milestone cannot go on."""
    return milestones.block(session, id, reason).as_json()


def milestone_fail(session: Session, id: MilestoneId, reason: str) -> dict[str, Any]:
    """Record that a milestone did not meet its contract."""
    return milestones.fail(session, id, reason).as_json()


def milestone_attest(
    session: Session, id: MilestoneId, assertion: str, seen: str
) -> dict[str, Any]:
    """Say in words what you saw, for an assertion that has no command and is not reviewed."""
    snapshot, _ = session.read()
    mission, milestone_id = lookup.find_section(snapshot, id)
    id, contract = qualified(mission.id, milestone_id), snapshot.contract(mission.id)
    found = find_assertion(contract.section(milestone_id), id, assertion)
    if found.reviewed:  # the action would sign with whichever key this clone has configured
        by_hand = command("milestone", "attest", id, found.id, "-m", "TEXT")
        raise Refused(f"{found.id} is reviewed, so only a person attests it", by_hand)
    return validation.attest(session, id, found.id, seen).as_json()


def milestone_validate(
    session: Session, id: MilestoneId, timeout: Timeout = DEFAULT_SECONDS
) -> dict[str, Any]:
    """Run the commands of a milestone's contract, or of a mission's own, and record exit codes."""

    def validate(runner: Runner) -> dict[str, Any]:
        done = validation.validate(session, id, runner)
        results = [attempt.as_json() for attempt in done.attempts]
        is_ok = not any(attempt.blocks for attempt in done.attempts)
        return {**done.outcome.as_json(), "ok": is_ok, "results": results}

    return _with_output(validate, timeout)


def milestone_pass(
    session: Session, id: MilestoneId, note: str = "", timeout: Timeout = DEFAULT_SECONDS
) -> dict[str, Any]:
    """Run the contract's commands that lack evidence, and pass the milestone if all is well."""
    return _with_output(
        lambda runner: validation.pass_milestone(session, id, runner, note).as_json(), timeout
    )


def run_start(
    session: Session, subject: Subject = None, activity: str = "", kind: RunKind = "implement"
) -> dict[str, Any]:
    """Begin the journal of this sitting."""
    return runs.start(session, runs.RunOptions(subject, activity, kind)).as_json()


def run_finish(
    session: Session,
    status: Literal["completed", "failed", "canceled"] = "completed",
    note: str = "",
    next_action: str = "",
    id: str | None = None,
) -> dict[str, Any]:
    """End a run, by default your own."""
    return runs.finish(session, id, status, note, next_action).as_json()


def handoff_create(
    session: Session,
    next_action: str,
    subject: Subject = None,
    constraints: list[str] | None = None,
    model: str = handoffs.HandoffOptions.model,
) -> dict[str, Any]:
    """Leave the work to another agent. Progress, commands and failures are filled in for you."""
    note = handoffs.HandoffOptions(subject, next_action, constraints=constraints or (), model=model)
    return handoffs.create(session, note).as_json()


def handoff_accept(session: Session, id: str) -> dict[str, Any]:
    """Take over a handoff's milestone, and begin a run on it."""
    return handoffs.accept(session, id).as_json()


def _with_output(act: Callable[[Runner], dict[str, Any]], seconds: float) -> dict[str, Any]:
    """The end of what the commands printed goes to the agent, above all after a failure."""
    with tempfile.TemporaryFile() as output:
        try:
            answer = act(Runner(seconds, output.fileno()))
        except AgentError as error:
            answer = {"error": error.as_json()}
        return {**answer, "output": _tail(output)}


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
    return file.read(_OUTPUT_BYTES).decode(errors="replace")


TOOLS = (
    *(mission_create, mission_activate, mission_resume),
    *(milestone_start, milestone_block, milestone_fail, milestone_attest),
    *(run_start, run_finish, handoff_create, handoff_accept),
)
TOOLS_THAT_RUN_COMMANDS = (milestone_validate, milestone_pass, mission_complete)
