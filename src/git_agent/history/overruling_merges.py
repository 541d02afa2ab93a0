"""Find merges that settled a conflict against the default branch, which must always win.

A merge may keep either side of a clash, since history does not say which one was the default
branch's. So this is checked against that branch as it stands, until the merge has landed on it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from git_agent.git.commits import commit_ids
from git_agent.git.repository import Repository
from git_agent.records import layout
from git_agent.rules.finding import Finding, Resolve
from git_agent.rules.rule import Scope

OneStep = Callable[[str, str], list[Finding]]
"""Judges two commits as if the second came right after the first."""


def overruled(repo: Repository, published: str, tip: str, judge: OneStep) -> Iterator[Finding]:
    """Yield the published records that went backward, each with the merge that did it."""

    def setbacks(commit: str) -> list[Finding]:
        base = repo.merge_base(published, commit)
        found = judge(base, commit) if base else []
        return [f for f in found if f.rule.scope is Scope.FORWARD and f.path != layout.POLICY]

    merges = commit_ids(repo.git, [tip], [published], "--merges", "--topo-order", "--reverse")
    left = setbacks(tip) if merges else []
    for merge in merges:
        if not left:
            break
        paths = {one.path for one in setbacks(merge)}
        yield from (_blamed(one, merge) for one in left if one.path in paths)
        left = [one for one in left if one.path not in paths]


def _blamed(finding: Finding, merge: str) -> Finding:
    cause = f"this merge overrules what is already published: {finding.cause}"
    return replace(finding, cause=cause, fix=Resolve(), commit=merge)
