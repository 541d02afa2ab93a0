"""Check the gates that one update of a protected ref must pass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

from git_agent.git.commits import commit_ids, read_commits
from git_agent.git.repository import Repository
from git_agent.history import merge_target
from git_agent.history.auditor import Auditor
from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.rules import kept_noes, merge_gate, ref_gates
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.ref_gates import GateResult
from git_agent.rules.tally import Tally

_RECORD_ONLY_COMMITS = 200


@dataclass(frozen=True)
class RefGates:
    auditor: Auditor
    now: datetime
    ref: str
    old: str | None
    new: str | None
    """As pushed, so a tag may name any kind of object."""
    base: str | None
    """The commit that the ref is judged from."""
    tip: str | None
    """The commit that `new` leads to."""

    def check(self) -> GateResult:
        auditor, authority = self.auditor, self.auditor.trunk_authority
        assert auditor.trunk and authority, "only the default branch's policy protects a ref"
        results = self._results(
            auditor.counted(auditor.repo.snapshot(self.tip), authority), authority
        )
        relied_on = [id for one in results for id in one.approvals]
        if relied_on and not self._have_a_legal_past(relied_on):
            results = self._results(*auditor.at(self.tip or auditor.trunk))
        findings = [replace(f, commit=self.tip) for one in results for f in one.findings]
        approvals = {id: paths for one in results for id, paths in one.approvals.items()}
        return GateResult(findings, approvals, [id for one in results for id in one.uses_up])

    def _results(self, after: Snapshot, authority: GoverningPolicy) -> list[GateResult]:
        repo, ref, now, base = self.auditor.repo, self.ref, self.now, self.base
        is_tag = ref.startswith("refs/tags/")
        results = []
        if self.old and (is_tag or not (base and self.tip and repo.is_ancestor(base, self.tip))):
            result = (self.new, after) if self.new else None
            tips = _tips_with_same_code(repo, self.old)
            results.append(ref_gates.check_rewrite(ref, tips, result, authority, now))
        if self.new and is_tag:
            tag = ref.removeprefix("refs/tags/")
            results.append(ref_gates.check_release(tag, after, authority, now))
        elif self.new and not results:
            gated = partial(authority.policy.gated, ref)

            def objection(decision: Decision, is_spent: Callable[[], bool] | None) -> str | None:
                return ApprovalStatus(
                    decision, after, authority, now, has_landed=is_spent
                ).why_not()

            has_landed = partial(merge_target.has_landed, repo, base)
            between = cache(partial(merge_target.versions_since, repo, base, self.tip))
            merge = merge_gate.Merge(
                ref, repo.snapshot(base), after, gated, objection, has_landed, between
            )
            cover = merge_gate.cover_of(merge)
            relied = filter(None, map(after.decision, cover.approvals))
            once = [one.id for one in relied if Tally(one, after, authority.policy).is_for_one_use]
            findings = list(merge_gate.findings(merge, cover))
            results.append(GateResult(findings, cover.approvals, once))
        if self.new and not is_tag and not any(one.findings for one in results):
            relied_on = [id for one in results for id in one.approvals]
            refused = kept_noes.check_code(
                ref, repo.snapshot(base), after, authority.at(now), relied_on
            )
            results.append(GateResult(list(refused), {}))
        return results

    def _have_a_legal_past(self, decisions: list[str]) -> bool:
        """Tell whether the commits that touched these decisions are legal, without a full replay.

        A commit that met no hook on its way in may have dropped a revocation.
        """
        git, tips = self.auditor.repo.git, filter(None, (self.auditor.trunk, self.tip))
        paths = [path for id in decisions for path in (layout.decision(id), layout.verdicts(id))]
        order = ("--topo-order", "--reverse", "--full-history")
        touching = commit_ids(git, tips, [], *order, "--", *paths)
        return self.auditor.looks_legal(read_commits(git, touching))


def _tips_with_same_code(repo: Repository, tip: str) -> list[str]:
    recent = commit_ids(repo.git, [tip], [], "--first-parent", f"-{_RECORD_ONLY_COMMITS}")
    tips, snapshot = [tip], repo.snapshot(recent[0] if recent else None)
    for commit in recent:
        if snapshot.code_changes(repo.snapshot(commit)):
            break
        tips.append(commit)
    return tips
