"""Complete a mission, on evidence for the code as it is now."""

from git_agent.errors import Refused
from git_agent.missions import missions, validation
from git_agent.missions.present_code import fork_point, present_code
from git_agent.missions.runner import Runner
from git_agent.records import lookup
from git_agent.records.evidence import Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.rules import bar
from git_agent.rules.change import Change
from git_agent.rules.finding import Illegal
from git_agent.rules.mission import owing_evidence
from git_agent.write.draft import Draft, Outcome, require_step
from git_agent.write.session import Session


def complete(session: Session, id: str, runner: Runner, note: str = "") -> Outcome:
    """Run the commands that lack evidence for the present code, and complete the mission.

    If one fails, its evidence is committed and the step is refused.
    """
    snapshot, _ = session.read()
    mission = lookup.find(snapshot, Mission, id)
    require_step(snapshot, mission.id, "completed")
    is_due = all(one.is_done for one in mission.milestones) and not snapshot.waiting_in(mission.id)
    results = _run_again(session, mission, runner) if is_due else {}
    base = fork_point(session)
    with session.change() as draft:
        for milestone_id, own in results.items():
            validation.record(draft, mission.id, milestone_id, own)
        with validation.keeping_evidence(draft, mission.id, "is not completed") as evidenced:
            missions.move(draft, mission.id, "completed")
            draft.require_legal(since=evidenced)
            _require_the_bar(draft, base, mission)
        return missions.commit(draft, mission, "complete", note)


def _run_again(
    session: Session, mission: Mission, runner: Runner
) -> dict[str | None, list[Result]]:
    """Return new results by milestone, for the blocking commands with no pass on this code."""
    snapshot, authority = session.read()
    # Untracked files are no part of what is completed.
    code = present_code(session, authority.policy, untracked=False)
    owed = [
        (milestone_id, assertion)
        for milestone_id in owing_evidence(snapshot, mission)
        for assertion in snapshot.contract(mission.id).section(milestone_id).blocking
        if assertion.command
        and not snapshot.evidence(mission.id, milestone_id).has_passed(assertion, code)
    ]
    if owed and authority.policy.needs_signatures and code.digest != snapshot.code_digest:
        cause = f"the code has uncommitted changes, and {mission.id} completes on committed code"
        raise Refused(cause, "commit or stash them first")
    for milestone_id in dict.fromkeys(id for id, _ in owed):
        validation.require_recordable(session, mission, milestone_id)
    claims = [(qualified(mission.id, id), assertion) for id, assertion in owed]
    actor = session.actor
    results: dict[str | None, list[Result]] = {}
    for (milestone_id, _), attempt in zip(owed, runner.run_all(session.repo, claims), strict=True):
        result = validation.result_of(
            attempt, code, actor, snapshot.round_of(mission.id, milestone_id)
        )
        results.setdefault(milestone_id, []).append(result)
    return results


def _require_the_bar(draft: Draft, base: Snapshot, mission: Mission) -> None:
    """Refuse what a push would. Once the mission is completed, its evidence cannot be renewed."""
    findings = [
        finding
        for finding in bar.check(Change(base, draft.after, draft.authority), draft.moment)
        if finding.record.partition("/")[0] == mission.id
    ]
    if findings:
        raise Illegal("nothing was written", findings)
