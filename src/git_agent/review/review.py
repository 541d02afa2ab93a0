"""Judge a change as the push hook would judge its merge, and say what the change does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from git_agent.gates.push import RefUpdate, Ruling
from git_agent.git.commits import commit_ids
from git_agent.git.trial_merge import trial_merge
from git_agent.history.view import not_initialized
from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.records.policy import Policy, Protection
from git_agent.records.snapshot import Snapshot
from git_agent.review.advice import MERGE_CONFLICT, Advisor
from git_agent.review.annotations import Annotation, Annotator
from git_agent.review.file_decisions import DecisionsAtCommit
from git_agent.review.merge_request import MergeRequest
from git_agent.rules.change import Move, moves
from git_agent.rules.finding import Finding, Fix
from git_agent.rules.rule import Scope
from git_agent.text import command


class PendingApproval(NamedTuple):
    """An open decision that the change brings or needs."""

    decision: Decision
    command: str
    """What an approver runs, in a clone of their own."""


@dataclass(frozen=True)
class Review:
    target: str
    base: str
    head: str
    commits: int
    annotations: Sequence[Annotation]
    approvals: Mapping[str, Sequence[str]]
    moves: Sequence[Move[Any]]
    """Only the legal steps, so that a forged verdict is never reported as a verdict."""
    asks: Sequence[PendingApproval]
    missions: Sequence[Mission]
    policy_changes: Sequence[str]

    @property
    def is_ok(self) -> bool:
        return not any(one.level == "error" for one in self.annotations)

    def as_json(self) -> dict[str, object]:
        return {
            "ok": self.is_ok,
            "target": self.target,
            "base": self.base,
            "head": self.head,
            "commits": self.commits,
            "findings": [one.as_json() for one in self.annotations],
            "approvals": dict(self.approvals),
            "asks": [{"id": one.decision.id, "command": one.command} for one in self.asks],
            "changes": [
                {"kind": move.lifecycle.kind, "id": move.id, "from": move.source, "to": move.target}
                for move in self.moves
            ],
        }


def review(request: MergeRequest) -> Review:
    auditor = request.destination.auditor
    repo = auditor.repo
    if not any(
        repo.snapshot(c).is_initialized for c in (auditor.trunk, request.base, request.head)
    ):
        raise not_initialized()
    merged, ruling = _ruling(request)
    # What conflicts has no merge to describe, so the branch is described by itself.
    start, end = (request.base, merged) if merged else (request.fork_point, request.head)
    before, after = (
        auditor.state(commit).legal if ruling.findings else repo.snapshot(commit)
        for commit in (start, end)
    )
    moved = moves(before, after, before.changed_paths(after))
    authority = auditor.authority_over(end)
    after = auditor.counted(after, authority)
    decisions = DecisionsAtCommit(auditor, end, after, authority)
    advice = Advisor(before, decisions, repo.snapshot(request.head), moved).advice(ruling.approvals)
    mission_ids = dict.fromkeys(move.id.partition("/")[0] for move in moved)
    return Review(
        request.target,
        request.base,
        request.head,
        len(commit_ids(repo.git, [request.head], [request.base])),
        Annotator(repo, request.fork_point, request.head).annotate([*ruling.findings, *advice]),
        ruling.approvals,
        moved,
        list(
            _pending_approvals(
                after, [*(m.id for m in moved), *(f.record for f in ruling.findings)]
            )
        ),
        [mission for id in mission_ids if (mission := after.mission(id))],
        list(_policy_changes(before.policy, after.policy)),
    )


def _ruling(request: MergeRequest) -> tuple[str | None, Ruling]:
    merged, conflicts = trial_merge(request.destination.auditor.repo, request.base, request.head)
    update = RefUpdate(request.ref, request.base, merged)
    if merged is None:
        return None, Ruling(update, [_conflict(request, path) for path in conflicts])
    ruling = request.destination.judge(update)
    return merged, replace(
        ruling, findings=[_as_reported(f, request, merged) for f in ruling.findings]
    )


def _as_reported(finding: Finding, request: MergeRequest, merged: str) -> Finding:
    """Drop a finding's commit if it is about a gate, or names the trial merge.

    Nobody can look up or mend that commit.
    """
    if finding.rule.scope is Scope.GATE:
        return replace(finding, commit=None)
    if finding.commit == merged != request.head:
        return replace(finding, commit=None, fix=_after_merging(request, finding.fix))
    return finding


def _after_merging(request: MergeRequest, then: Fix) -> str:
    return f"merge {request.target} into this branch, then: {then}"


def _conflict(request: MergeRequest, path: str) -> Finding:
    cause = f"{path} conflicts with {request.target}, so there is no merge to judge"
    settle = "settle the conflict" if layout.is_code(path) else command("resolve")
    return Finding(MERGE_CONFLICT, path, cause, _after_merging(request, settle))


def _pending_approvals(after: Snapshot, ids: Sequence[str]) -> Iterator[PendingApproval]:
    for decision in filter(None, map(after.decision, dict.fromkeys(ids))):
        if decision.status == "open":
            choice = ["--option", "OPTION"] if len(decision.approvable_options) > 1 else []
            yield PendingApproval(decision, command("approve", decision.id, *choice))


def _policy_changes(old: Policy | None, new: Policy | None) -> Iterator[str]:
    if new is None or old == new:
        return
    if old is None:
        yield "Starts keeping decisions and missions"
        old = Policy(format=new.format, project=new.project)
    for approver in new.approver:
        if approver not in old.approver:
            verb = "Changes the keys or actions of" if old.named(approver.name) else "Adds"
            yield f"{verb} the approver {approver.name}"
    yield from (f"Removes the approver {a.name}" for a in old.approver if not new.named(a.name))
    yield from (f"Protects {_protected(one)}" for one in new.protect if one not in old.protect)
    yield from (f"Stops protecting {_protected(p)}" for p in old.protect if p not in new.protect)
    had, has = ([f"{c} ({g.action})" for g in one.guard for c in g.commands] for one in (old, new))
    yield from (f"Guards {one}" for one in has if one not in had)
    yield from (f"Stops guarding {one}" for one in had if one not in has)
    for action in sorted(old.quorum.keys() | new.quorum.keys()):
        if old.quorum.get(action, 1) != (quorum := new.quorum.get(action, 1)):
            yield f"Sets the quorum for {action} to {quorum}"


def _protected(protection: Protection) -> str:
    paths = ", ".join(protection.paths) or "all code"
    return f"{paths} on {protection.ref} with a quorum of {protection.quorum}"
