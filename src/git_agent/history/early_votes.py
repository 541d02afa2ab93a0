"""A vote that is pushed along with its own key is refused, but is honest and only early."""

from collections.abc import Sequence
from dataclasses import replace

from git_agent.history.auditor import Auditor
from git_agent.records import layout
from git_agent.repo.commits import commit_ids
from git_agent.rules import catalog
from git_agent.rules.finding import Finding
from git_agent.rules.tally import defect_of


def advise_policy_first(
    auditor: Auditor, default_refs: Sequence[str], findings: list[Finding]
) -> list[Finding]:
    """One finding then stands for all that follow from such a vote."""
    for one in [finding for finding in findings if finding.rule is catalog.NOT_ENTITLED]:
        if enrolment := _enrolment(auditor, one):
            fix = f"first push the policy alone: git push origin {enrolment[:12]}:{default_refs[0]}"
            cause = f"{one.record} has a vote that counts only once a change of policy has landed"
            early = replace(one, rule=catalog.EARLY_VOTE, cause=cause, fix=fix)
            findings = [early, *(other for other in findings if other.record != one.record)]
    return findings


def _enrolment(auditor: Auditor, finding: Finding) -> str | None:
    """The commit with a legal policy that has yet to land, and that accepts the votes."""
    repo, trunk, commit = auditor.repo, auditor.trunk, finding.commit
    policy = auditor.state(commit).legal.policy if commit else None
    if not (trunk and commit and policy):
        return None
    if any(defect_of(vote, policy) for vote in repo.snapshot(commit).votes(finding.record)):
        return None
    return next(iter(commit_ids(repo.git, [commit], [trunk], "--", layout.POLICY)), None)
