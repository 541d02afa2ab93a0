"""Judge history afresh, without the cache."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.findings import finding_lines, hint_lines
from git_agent.git.commits import commit_ids
from git_agent.history.project import ProjectView
from git_agent.history.view import not_initialized
from git_agent.rules.finding import Finding, Resolve
from git_agent.text import counted


class VerifyResult(NamedTuple):
    commits: int
    findings: list[Finding]
    """The illegal changes that those commits brought, and that still stand."""

    def as_json(self) -> dict[str, object]:
        findings = [finding.as_json() for finding in self.findings]
        return {"ok": not findings, "commits": self.commits, "findings": findings}


def verify(project: ProjectView, tips: Sequence[str], excluded: Sequence[str]) -> VerifyResult:
    repo, auditor = project.repo, project.auditor
    repo.require_history()
    states = [auditor.state(tip) for tip in tips]
    if not any(state.legal.is_initialized for state in states):
        raise not_initialized()
    unjudged = [*excluded, *(one for tip in tips for one in auditor.before_init(tip))]
    judged = set(commit_ids(repo.git, tips, unjudged))
    found = [one for state in states for one in state.unrepaired]
    found += (one for tip in tips for one in auditor.overruled(tip))
    standing = {(one, one.commit): one for one in found}
    return VerifyResult(len(judged), [one for one in standing.values() if one.commit in judged])


@operation("verify")
@click.argument("revisions", metavar="[RANGE]", required=False)
def verify_command(console: Console, revisions: str | None) -> int:
    """Judge every commit since init, or those of a range.

    Exits 1 if they bring an illegal change that still stands at the tip.
    """
    project = console.project()
    tips, excluded = console.repo.range(revisions) if revisions else ([project.tip()], [])
    result = verify(project, tips, excluded)
    console.answer(result.as_json, _lines(result))
    return 1 if result.findings else 0


def _lines(result: VerifyResult) -> Iterator[str]:
    yield from finding_lines(result.findings)
    found = counted(len(result.findings), "illegal change") if result.findings else "all legal"
    yield f"Checked {counted(result.commits, 'commit')}: {found}."
    if any(not isinstance(one.fix, Resolve) for one in result.findings):
        yield from hint_lines(["git agent repair returns those files to their last legal content"])
