"""Refuse a push: give each finding once, with a way out that suits its commit and ref."""

from collections.abc import Sequence
from dataclasses import replace

from git_agent.gates.push import RefUpdate, Ruling
from git_agent.history.auditor import Auditor
from git_agent.records import layout
from git_agent.rules.finding import Finding, Fix, Illegal, Resolve
from git_agent.rules.policy import FIRST_APPROVER
from git_agent.rules.rule import Scope

REFUSAL = "git agent refuses the push"
_RESOLVE = f"git fetch && {Resolve()}"
_REPAIR = "amend the commit, or undo what is illegal with git fetch && git agent repair; push again"


def enforce(auditor: Auditor, rulings: Sequence[Ruling]) -> None:
    refused = [ruling for ruling in rulings if ruling.findings]
    if not refused:
        return
    findings, hints = {}, set()
    for ruling in refused:
        for one in ruling.findings:
            way_out = _way_out(auditor, ruling.update, one)
            findings[one.commit, one] = replace(one, fix=way_out or one.fix)
            hints |= set() if way_out else {_REPAIR}
    refs = ", ".join(dict.fromkeys(ruling.update.ref for ruling in refused))
    raise Illegal(f"{REFUSAL} to {refs}", list(findings.values()), *hints)


def _way_out(auditor: Auditor, update: RefUpdate, finding: Finding) -> Fix | None:
    """Return a fix for commits that are legal but drop something, or None if `repair` will do."""
    if finding.rule.scope is Scope.GATE or finding.rule is FIRST_APPROVER:
        return finding.fix
    repo = auditor.repo
    old, new = (oid and repo.find_commit(oid) for oid in (update.old, update.new))
    if not new:
        return "keep the branch, or make another one the default on the server first"
    if isinstance(finding.fix, Resolve):
        return _RESOLVE
    base = old or auditor.trunk
    if not base or finding in auditor.state(new).unrepaired:
        return None
    if not repo.is_ancestor(base, new):
        return "git pull --rebase, and add commits: the records of this branch never go back"
    if finding.path == layout.POLICY:
        return finding.fix
    return _RESOLVE  # Each commit is legal, so a merge kept the wrong side.
