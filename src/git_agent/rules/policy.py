"""Who may change the policy."""

from collections.abc import Iterator

from git_agent.names import ALLOW_POLICY_KEY
from git_agent.records import gate_subject, layout
from git_agent.records.policy import Policy
from git_agent.records.vote import Use
from git_agent.rules.change import Change
from git_agent.rules.checks import AUTHORITY, LEGALITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import spending_objection
from git_agent.rules.transitions import IMMUTABLE_FIELD

POLICY_CHANGE = Rule(
    "policy-change",
    Scope.FORWARD,
    "Once the policy lists an approver, changing it needs a signed approval of that exact change, "
    "and an approver remains.",
)
FIRST_APPROVER = Rule(
    "first-approver",
    Scope.FORWARD,
    "A server that already has commits takes the first approver only if its administrator agrees.",
)


@LEGALITY.add(order=3)
@AUTHORITY.add(order=1)
def check(change: Change) -> Iterator[Finding]:
    if change.before.file(layout.POLICY) == change.after.file(layout.POLICY):
        return
    old, new, authority = change.before.policy, change.after.policy, change.authority
    old_digest, new_digest = change.before.policy_digest, change.after.policy_digest
    allowed = authority.administrator.allowed_policy_changes
    if new is None or old_digest == new_digest or f"{old_digest}..{new_digest}" in allowed:
        return
    if _only_catches_up(change):
        return
    allow = allowance(old_digest, new_digest)

    if old is None or not old.needs_signatures:
        if any(parent.policy_digest == new_digest for parent in change.other_parents):
            return
        if authority.trunk:
            cause = "the default branch has approvers, so no branch sets a policy of its own"
            yield _finding(POLICY_CHANGE, cause, "merge the default branch first")
            return
        is_allowed = any(entry.endswith(f"..{new_digest}") for entry in allowed)
        if new.needs_signatures and authority.administrator.guards_enrolment and not is_allowed:
            names = ", ".join(approver.name for approver in new.approver)
            cause = f"this adds the first approver ({names}), and nobody can sign for that yet"
            fix = f"the administrator checks the key, and runs this on the server or in CI: {allow}"
            yield _finding(FIRST_APPROVER, cause, fix)
    elif new.needs_signatures and (why := _lack_of_approval(change)):
        cause = f"changing the policy needs a signed approval of that exact change, and {why}"
        fix = f"git agent policy propose {layout.POLICY}; after a lost key, the administrator runs:"
        yield _finding(POLICY_CHANGE, cause, f"{fix} {allow}")
    if old:
        yield from beyond_approval(old, new)


def _only_catches_up(change: Change) -> bool:
    """Return whether a branch only takes over the policy that already governs it.

    Records from before its first policy were never judged, so those must be the default branch's.
    """
    before, trunk = change.before, change.authority.trunk
    if not trunk or change.after.policy_digest != change.authority.policy_digest:
        return False
    unjudged = () if before.is_initialized else before.records.files()
    return all(layout.is_code(path) or trunk.file(path) == file for path, file in unjudged)


def beyond_approval(old: Policy, new: Policy) -> Iterator[Finding]:
    """Yield a finding for each change of policy that no signature can allow."""
    if old.needs_signatures and not new.needs_signatures:
        add = "first: git agent policy add-approver NAME --key FILE"
        yield _finding(POLICY_CHANGE, "the last approver cannot be removed", add)
    if old.project != new.project:
        cause = "the project's id can never change, since every signature covers it"
        yield _finding(IMMUTABLE_FIELD, cause, f'keep project = "{old.project}"', "project")


def allowance(old_digest: str, new_digest: str) -> str:
    """Return the command with which an administrator lets one change in unsigned."""
    return f"git config --add {ALLOW_POLICY_KEY} {old_digest}..{new_digest}"


def _finding(rule: Rule, cause: str, fix: str, key: str = "approver") -> Finding:
    return Finding(rule, layout.POLICY, cause, fix, key=key)


def _lack_of_approval(change: Change) -> str | None:
    """Say why approvals do not lead from the old policy to the new one, or return None.

    The change must mark its approvals as used, or one could later bring a removed key back.
    """
    approved: set[tuple[str, str]] = set()
    why = "it comes with none"
    for _, use in change.added(Use):
        decision = change.after.decision(use.decision_id)
        if decision and (digests := gate_subject.policy_digests(decision.gate)):
            objection = spending_objection(change, decision)
            approved |= set() if objection else {digests}
            why = objection or f"{decision.id} approves another one"
    reached = {change.before.policy_digest}
    while more := {new for old, new in approved if old in reached} - reached:
        reached |= more
    return None if change.after.policy_digest in reached else why
