"""Who may attest an assertion that needs a review."""

from collections.abc import Iterator

from git_agent.records import layout
from git_agent.records.evidence import Evidence, Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.policy import Policy
from git_agent.rules.change import Change
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.signature import signing_key
from git_agent.text import command, same_name

UNREVIEWED = Rule(
    "unreviewed",
    Scope.STEP,
    "A reviewed assertion is attested by an approver's signature or, while the policy lists none, "
    "by someone other than the owner of the work.",
    needs_signature=True,
)


@LEGALITY.add(order=9)
def check(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        evidence = change.after.load(Evidence, path)
        mission = change.after.mission(evidence.mission_id) if evidence else None
        if not evidence or not mission:
            continue
        known = change.before.all_evidence(mission.id, evidence.milestone_id).results
        section = change.after.contract(mission.id).section(evidence.milestone_id)
        for assertion in section.assertions:
            result = evidence.latest(assertion)
            if assertion.reviewed and result and result not in known:
                yield from review_of(change, mission, evidence.milestone_id, result, path)


def review_of(
    change: Change, mission: Mission, milestone_id: str | None, result: Result, path: str = ""
) -> Iterator[Finding]:
    """Yield a finding unless a proper reviewer made this attestation."""
    if is_reviewed(change.authority.policy, mission, milestone_id, result):
        return
    subject, signs = qualified(mission.id, milestone_id), change.authority.policy.needs_signatures
    needs = "an approver's signed attestation" if signs else "someone other than its owner"
    cause = f"{result.assertion_id} of {subject} must be reviewed, so it needs {needs}"
    attest = command("milestone", "attest", subject, result.assertion_id, "-m", "TEXT")
    at = path or layout.mission(mission.id)
    yield Finding(UNREVIEWED, at, cause, f"a reviewer runs: {attest}", subject)


def is_reviewed(policy: Policy, mission: Mission, milestone_id: str | None, result: Result) -> bool:
    """Return whether an approver signed it or, with no approvers, someone but the owner made it."""
    if not policy.needs_signatures:
        owner = mission.by_id.get(milestone_id or "", mission).owner
        return not same_name(result.by, owner)
    statement = result.statement(policy.project, qualified(mission.id, milestone_id))
    key = signing_key(statement, result.signature) if result.signature else None
    approver = policy.holder_of(key) if key else None
    return approver is not None and not approver.paths and same_name(approver.name, result.by)
