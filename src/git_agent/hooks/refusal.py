"""What a pusher is told: each finding once, with a way out that suits a commit and its ref."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from git_agent.history.auditor import Auditor
from git_agent.history.push import Ruling
from git_agent.rules import catalog
from git_agent.rules.catalog import Scope
from git_agent.rules.finding import Finding, Illegal

_REPAIR = "amend the commit, or undo what is illegal with git fetch && git agent repair; push again"
_BUILD_ON_IT = "git pull --rebase, and add commits: the records of this branch never go back"
_KEEP_IT = "keep the branch, or make another one the default on the server first"


def enforce(auditor: Auditor, rulings: Sequence[Ruling]) -> None:
    refused = [ruling for ruling in rulings if ruling.findings]
    if not refused:
        return
    told = (finding for ruling in refused for finding in _for_the_pusher(auditor, ruling))
    findings = list({(f.commit, f.rule, f.path, f.cause): f for f in told}.values())
    refs = ", ".join(dict.fromkeys(ruling.update.ref for ruling in refused))
    hints = [_REPAIR] if any(map(_needs_repair, findings)) else []
    raise Illegal(f"git agent refuses the push to {refs}", findings, *hints)


def _for_the_pusher(auditor: Auditor, ruling: Ruling) -> Iterator[Finding]:
    """A rewrite may be legal commit by commit, and wrong only in what it drops."""
    repo, update = auditor.repo, ruling.update
    old, new = (oid and repo.find_commit(oid) for oid in (update.old, update.new))
    is_rewrite = bool(old) and not (old and new and repo.is_ancestor(old, new))
    for finding in ruling.findings:
        if not is_rewrite or finding.rule.scope is Scope.GATE:
            yield finding
        elif not new:
            yield replace(finding, fix=_KEEP_IT)
        elif finding in auditor.state(new).standing:
            yield finding
        else:
            yield replace(finding, fix=_BUILD_ON_IT)


def _needs_repair(finding: Finding) -> bool:
    """The others wait for an approver or the administrator, or for a different push."""
    is_waiting = finding.rule.scope is Scope.GATE or finding.rule is catalog.FIRST_APPROVER
    return not is_waiting and finding.fix not in (_BUILD_ON_IT, _KEEP_IT)
