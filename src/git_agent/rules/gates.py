"""What a protected ref needs before it moves.

A gate is judged once, when the ref moves, so the caller passes the time in.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from git_agent.records import layout, resources
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import Decision, Gate
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules import catalog
from git_agent.rules.approval import gate_objection
from git_agent.rules.authority import Authority
from git_agent.rules.catalog import Rule
from git_agent.rules.finding import Finding
from git_agent.rules.tally import change_set_of
from git_agent.text import clip, command

Versions = dict[str, tuple[File | None, File | None]]


@dataclass(frozen=True)
class Passage:
    findings: list[Finding]
    approvals: dict[str, list[str]]
    """The decisions that open the gate, each with the paths that it covers."""


@dataclass(frozen=True)
class _Candidate:
    decision: Decision
    versions: Versions
    objection: str | None


def check_merge(
    ref: str,
    before: Snapshot,
    after: Snapshot,
    authority: Authority,
    now: datetime,
    has_landed: Callable[[ChangeSet], bool],
) -> Passage:
    """Undo approved changes, newest first, until the gated paths are as they were before."""
    changed = {path: (old, new) for path, old, new in before.code_changes(after)}
    unexplained = authority.policy.gated(ref, list(changed))
    if not unexplained:
        return Passage([], {})
    candidates = list(_candidates(ref, after, authority, now))
    undone: dict[str, File | None] = {}
    approvals: dict[str, list[str]] = {}

    def fits(one: _Candidate) -> bool:
        return (
            not one.objection
            and one.decision.id not in approvals
            and not unexplained.isdisjoint(one.versions)
            and all(
                undone.get(path, after.tree.file(path)) == new
                for path, (_, new) in one.versions.items()
            )
        )

    while fitting := [one for one in candidates if fits(one)]:
        best = max(fitting, key=lambda one: len(_starting_from(before, one.versions)))
        change = change_set_of(best.decision, after)
        if change and has_landed(change):
            spent = replace(best, objection=f"{best.decision.id} is spent: its change has landed")
            candidates[candidates.index(best)] = spent
            continue
        approvals[best.decision.id] = list(best.versions)
        undone.update((path, old) for path, (old, _) in best.versions.items())
        unexplained = (unexplained | best.versions.keys()) - _starting_from(before, best.versions)

    branch = ref.removeprefix("refs/heads/")
    reasons = _reasons(branch, candidates, unexplained, before, after)
    findings = []
    for path in sorted(unexplained):
        ask = command("decision", "request", "QUESTION", "--merge-into", branch)
        why, fix, record = reasons.get(path, ("no approval covers it", ask, ""))
        cause = f"{path} is gated on {branch}, and {why}"
        findings.append(Finding(catalog.MERGE_GATE, path, cause, fix, record))
    return Passage(findings, {} if findings else approvals)


def stale_paths(versions: Versions, before: Snapshot, after: Snapshot) -> list[str]:
    """The paths where a change is not the one that was asked about."""
    return [
        path
        for path, asked in versions.items()
        if asked != (before.tree.file(path), after.tree.file(path))
    ]


def _starting_from(before: Snapshot, versions: Versions) -> set[str]:
    return {path for path, (old, _) in versions.items() if before.tree.file(path) == old}


def _candidates(
    ref: str, after: Snapshot, authority: Authority, now: datetime
) -> Iterator[_Candidate]:
    for decision in sorted(after.all(Decision), key=lambda one: one.created_at):
        change = change_set_of(decision, after) if resources.ref_of(decision.gate) == ref else None
        if change and decision.status not in ("canceled", "superseded"):
            versions = change.versions
            gated = authority.policy.gated(ref, list(versions))
            objection = gate_objection(decision, after, authority, now)
            yield _Candidate(decision, {p: v for p, v in versions.items() if p in gated}, objection)


def _reasons(
    branch: str, candidates: list[_Candidate], paths: set[str], before: Snapshot, after: Snapshot
) -> dict[str, tuple[str, str, str]]:
    """For each path, why the newest decision that was meant for it does not cover it."""
    reasons = {}
    for one in candidates:
        id, stale = one.decision.id, stale_paths(one.versions, before, after)
        is_history = all(before.tree.file(path) == new for path, (_, new) in one.versions.items())
        if is_history or paths.isdisjoint(one.versions):
            continue
        if stale:
            why = f"{id} is stale: {clip(', '.join(stale), 300)} changed since it was asked"
            fix = command("decision", "refresh", id)
        elif one.decision.status == "open":
            why, fix = f"{id} is open", f"an approver runs: {command('decision', 'approve', id)}"
        else:
            why = one.objection or f"{id} does not fit with the other changes"
            fix = command("decision", "request", "QUESTION", "--merge-into", branch)
        reasons.update(dict.fromkeys(one.versions, (why, fix, id)))
    return reasons


def check_release(tag: str, tagged: Snapshot, authority: Authority, now: datetime) -> Passage:
    gate = resources.release(tag, tagged.code_digest)
    ask = command("decision", "request", f"Release {tag}?", "--release", tag)
    return _check_on_trunk(catalog.RELEASE_GATE, f"the tag {tag}", [gate], ask, authority, now)


def check_rewrite(
    ref: str, tips: list[str], after: Snapshot | None, authority: Authority, now: datetime
) -> Passage:
    """`tips` are the ref's tip, then the commits before it that differ in records alone.

    Those count too, since on the default branch the approval itself moves the tip.
    """
    gates = [
        resources.force_push(ref, tip, after.code_digest) if after else resources.deletion(ref, tip)
        for tip in tips
    ]
    what = f"rewriting {ref}" if after else f"deleting {ref}"
    ask = command(
        *("decision", "request", f"Allow {what}?", "--type", "risk"),
        *("--action", "destructive", "--resource", gates[0].resource_ref),
    )
    return _check_on_trunk(catalog.REWRITE_GATE, what, gates, ask, authority, now)


def _check_on_trunk(
    rule: Rule, what: str, gates: list[Gate], ask: str, authority: Authority, now: datetime
) -> Passage:
    trunk, objections = authority.trunk, []
    assert trunk is not None, "only the default branch's policy protects a ref"
    for decision in trunk.all(Decision):
        if decision.gate in gates:
            objection = gate_objection(decision, trunk, authority, now)
            if objection is None:
                return Passage([], {decision.id: []})
            objections.append(objection)
        elif decision.status == "approved" and _is_same_request(decision.gate, gates[0]):
            objections.append(f"{decision.id} approves other code or another tip")
    why = "; ".join(objections) or "there is none"
    cause = f"{what} needs an approval on the default branch, and {why}"
    fix = f"{ask}, and push its approval first"
    return Passage([Finding(rule, layout.POLICY, cause, fix, key="protect")], {})


def _is_same_request(one: Gate, other: Gate) -> bool:
    return one.resource_ref.rpartition("@")[0] == other.resource_ref.rpartition("@")[0]
