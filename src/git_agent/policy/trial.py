"""Judge a range of commits under a draft policy, for `policy try`."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from git_agent.errors import BadUsage
from git_agent.gates.push import PushChecker, RefUpdate
from git_agent.git.repository import Repository
from git_agent.history.auditor import Auditor
from git_agent.records import layout
from git_agent.records.path_patterns import idle_exemptions
from git_agent.records.policy import Policy, Protection
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Finding
from git_agent.rules.governing_policy import GoverningPolicy


@dataclass(frozen=True)
class Coverage:
    """The refs and files that one protection covers. None often means a typing error."""

    protection: Protection
    refs: list[str]
    files: int
    warnings: list[str]


@dataclass(frozen=True)
class Trial:
    ref: str
    reach: list[Coverage]
    findings: list[Finding]

    def as_json(self) -> dict[str, object]:
        reach = [r.protection.as_json() | {"refs": r.refs, "files": r.files} for r in self.reach]
        findings = [finding.as_json() for finding in self.findings]
        return {"ok": not findings, "ref": self.ref, "protect": reach, "findings": findings}


class _UnderDraft(Auditor):
    def __init__(self, repo: Repository, base: str, draft: Policy) -> None:
        super().__init__(repo, base)
        self._draft = draft

    def _govern(self, published: Snapshot | None, own: Snapshot) -> GoverningPolicy:
        trunk = self.repo.snapshot(self.trunk)
        return replace(super()._govern(None, trunk), policy=self._draft, trunk=trunk)


def trial(repo: Repository, draft: Policy, span: str, ref: str) -> Trial:
    """Judge the range as one push to the ref, with the draft in force."""
    repo.require_history()
    tips, excluded = repo.range(span)
    base = repo.merge_base(tips[0], excluded[0]) if len(tips) == len(excluded) == 1 else None
    if base is None:
        raise BadUsage(
            f"{span} is not a range from one commit to another", "give one like main..HEAD"
        )
    destination = PushChecker(_UnderDraft(repo, base, draft), [ref], [base], datetime.now(UTC))
    ruling = destination.judge(RefUpdate(ref, base, tips[0]))
    return Trial(ref, reach(repo, draft.protect, tips[0]), ruling.findings)


def reach(repo: Repository, protections: list[Protection], tip: str) -> list[Coverage]:
    refs = {re.sub("^refs/remotes/[^/]+/", "refs/heads/", name) for name in repo.refs()}
    paths = [path for path, _ in repo.snapshot(tip).tree.files() if layout.is_code(path)]
    return [
        Coverage(
            one,
            sorted(filter(one.covers_ref, refs)),
            len(one.gated(paths)),
            list(idle_exemptions(one.paths, paths)),
        )
        for one in protections
    ]
