"""Judging history afresh, with no help from the cache."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agent.history.project import Project, not_initialized
from git_agent.repo.commits import commit_ids
from git_agent.rules.finding import Finding


class Verification(NamedTuple):
    commits: int
    findings: list[Finding]
    """The illegal changes that those commits brought, and that still stand."""

    def as_json(self) -> dict[str, object]:
        findings = [finding.as_json() for finding in self.findings]
        return {"ok": not findings, "commits": self.commits, "findings": findings}


def verify(project: Project, tips: Sequence[str], excluded: Sequence[str]) -> Verification:
    repo, auditor = project.repo, project.auditor
    repo.require_history()
    states = [auditor.state(tip) for tip in tips]
    if not any(state.legal.is_initialized for state in states):
        raise not_initialized()
    unjudged = [*excluded, *(one for tip in tips for one in auditor.before_init(tip))]
    judged = set(commit_ids(repo.git, tips, unjudged))
    found = [one for state in states for one in state.standing]
    found += (one for tip in tips for one in auditor.overruled(tip))
    standing = {(one, one.commit): one for one in found}
    return Verification(len(judged), [one for one in standing.values() if one.commit in judged])
