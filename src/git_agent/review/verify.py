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
from git_agent.review.protected_tips import ProtectedTip, protected_tips
from git_agent.rules.finding import Finding, Resolve
from git_agent.text import counted, listed, one_line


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
    judged = {oid for tip in tips for oid in auditor.since_init(tip)}
    if excluded:
        judged.intersection_update(commit_ids(repo.git, tips, excluded))
    found = [one for state in states for one in state.unrepaired]
    found += (one for tip in tips for one in auditor.overruled(tip))
    standing = {(one, one.commit): one for one in found}
    return VerifyResult(len(judged), [one for one in standing.values() if one.commit in judged])


@operation("verify")
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--gates", is_flag=True, help="Also find protected refs that lack an approval.")
@click.option(
    "--trust",
    "trusted",
    metavar="COMMIT",
    multiple=True,
    help="With --gates, take a commit and its history as approved. May be repeated.",
)
def verify_command(
    console: Console, revisions: str | None, gates: bool, trusted: tuple[str, ...]
) -> int:
    """Judge every commit since init, or those of a range.

    Exits 1 if they bring an illegal change that still stands at the tip. --gates finds what got
    past the push hook, such as a tag made through a forge's API. Fetch before you run it.
    """
    if trusted and not gates:
        raise click.UsageError("--trust needs --gates")
    project = console.project()
    tips, excluded = console.repo.range(revisions) if revisions else ([project.tip()], [])
    result = verify(project, tips, excluded)
    if not gates:
        console.answer(result.as_json, _lines(result))
        return 1 if result.findings else 0
    refs = protected_tips(console.repo, list(map(console.repo.commit, trusted)))
    unapproved = [finding for one in refs for finding in one.findings]
    whole = result._replace(findings=[*result.findings, *unapproved])
    data = {**whole.as_json(), "refs": [one.as_json() for one in refs]}
    console.answer(data, [*_lines(result), *finding_lines(unapproved), _tally(refs)])
    return 1 if whole.findings else 0


def _tally(refs: Sequence[ProtectedTip]) -> str:
    unapproved = [one.ref for one in refs if one.findings]
    found = f"no approval for {one_line(listed(unapproved))}" if unapproved else "all approved"
    return f"Checked {counted(len(refs), 'protected ref')}{f': {found}' if refs else ''}."


def _lines(result: VerifyResult) -> Iterator[str]:
    yield from finding_lines(result.findings)
    found = counted(len(result.findings), "illegal change") if result.findings else "all legal"
    yield f"Checked {counted(result.commits, 'commit')}: {found}."
    if any(not isinstance(one.fix, Resolve) for one in result.findings):
        yield from hint_lines(["git agent repair returns those files to their last legal content"])
