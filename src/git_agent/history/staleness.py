"""Find out whether a decision's subject has changed since it was asked, and how."""

from collections.abc import Iterable
from dataclasses import dataclass

from git_agent import limits
from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.history import digest_lookup, merge_target
from git_agent.history.auditor import Auditor
from git_agent.history.branch_start import base_and_target
from git_agent.records import gate_subject, layout
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.rules import merge_gate, patches
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.tally import change_set_of
from git_agent.text import command


@dataclass(frozen=True)
class Stale:
    paths: list[str]
    cause: str
    fix: str

    @classmethod
    def of(cls, id: str, paths: list[str]) -> "Stale":
        cause = merge_gate.stale_cause(id, paths or ["the code"])
        return cls(paths, cause, command("decision", "refresh", id))

    def as_json(self) -> dict[str, object]:
        return {"paths": self.paths, "message": self.cause, "fix": self.fix}


def staleness(auditor: Auditor, decision: Decision, tip: str | None = None) -> Stale | None:
    """Return how a decision's subject has changed at a commit, or None if it has not.

    With no commit, read HEAD and the uncommitted edits of a proposal.
    """
    repo, commit = auditor.repo, tip or auditor.repo.head() or auditor.trunk
    if commit is None:
        return None
    match GateSubject.of(decision.gate):
        case (Scheme.PROPOSAL, path, digest):
            seen = {digest_lookup.proposal_digest_of(repo, repo.snapshot(commit).tree.file(path))}
            seen |= set() if tip else _digests_on_disk(repo, path)
            return None if seen == {digest} else Stale.of(decision.id, [path])
        case (Scheme.MERGE, branch, _):
            change = change_set_of(decision.gate, repo.snapshot(commit))
            paths = _changed_since(auditor, change, branch, commit) if change else []
            return Stale.of(decision.id, paths) if paths else None
        case (Scheme.RELEASE, tag, digest):
            tagged = digest_lookup.tagged(repo, tag)
            return other_code(repo, decision.id, digest, tagged) if tagged else None
        case (Scheme.COMMAND, _, digest):
            is_used = repo.snapshot(commit).is_used(decision.id)
            return None if is_used else other_code(repo, decision.id, digest, commit)
    return _of_a_policy_change(repo, decision, commit)


def edited_since_asked(
    decision: Decision, change: ChangeSet, code: Snapshot, policy: Policy
) -> Stale | None:
    """Compare a merge request's own files with a branch's, which takes no git process.

    This is for lists of many questions. Unlike `staleness`, it does not look at the target.
    """
    edited = [path for path, (_, new) in change.versions.items() if code.tree.file(path) != new]
    paths = _counting(policy, gate_subject.ref_of(decision.gate) or "", edited)
    return Stale.of(decision.id, sorted(paths)) if paths else None


def is_merged(
    repo: Repository, decision: Decision, snapshot: Snapshot, authority: GoverningPolicy, tip: str
) -> bool:
    """Return whether the change that a merge decision asks about has reached its target."""
    change, ref = change_set_of(decision.gate, snapshot), gate_subject.ref_of(decision.gate)
    if not change or not ref:
        return False
    target = merge_target.target_tip(repo, ref.removeprefix("refs/heads/"), tip)
    return merge_target.has_landed(
        repo, target, change, authority.policy.gated(ref, list(change.versions))
    )


def other_code(repo: Repository, id: str, digest: str, commit: str) -> Stale | None:
    """Return how a commit's code differs from the code that a decision is about."""
    present = repo.snapshot(commit)
    if present.code_digest == digest:
        return None
    asked = digest_lookup.commit_with_code(repo, digest, id)
    changes = repo.snapshot(asked).code_changes(present) if asked else []
    return Stale.of(id, [change.path for change in changes])


def _digests_on_disk(repo: Repository, path: str) -> set[str | None]:
    """Return the digests of a proposal's uncommitted edit, if it has one.

    Git says whether there is an edit, since filters and sparse checkouts are its to know.
    """
    if not repo.work_tree or {"", ".", ".."} & set(path.split("/")) or "\0" in path:
        return set()
    if not index.status(repo, path):
        return set()
    file = repo.work_tree / path
    if not file.is_file() or file.stat().st_size > limits.RECORD_BYTES:
        return {None}
    return {gate_subject.proposal_digest(file.read_bytes())}


def _counting(policy: Policy, ref: str, paths: list[str]) -> set[str]:
    """Return the paths whose edit outdates an approval: the gated ones, if the ref is protected."""
    return policy.gated(ref, paths) if policy.protections(ref) else set(paths)


def _changed_since(auditor: Auditor, change: ChangeSet, branch: str, tip: str) -> list[str]:
    repo, ref, policy = auditor.repo, f"refs/heads/{branch}", auditor.authority_over(tip).policy

    fork, target = base_and_target(auditor, branch, tip)
    gated = _counting(policy, ref, list(change.versions))
    if not target or merge_target.has_landed(repo, target, change, gated):
        return []
    base, before, after = map(repo.snapshot, (fork, target, tip))
    outstanding = merge_gate.outstanding(change, before, after)
    asked = {path: patch for path, patch in outstanding.items() if path in gated}
    differing = set(merge_gate.stale_paths(asked, before, _merged(asked, base, before, after)))
    requests = (after.load(ChangeSet, path) for path in base.changed_paths(after))
    asked_about = {path for one in (change, *requests) if one for path in one.versions}
    added = [path for path, *_ in base.code_changes(after) if path not in asked_about]
    return sorted(differing | _counting(policy, ref, added))


def _merged(paths: Iterable[str], base: Snapshot, target: Snapshot, branch: Snapshot) -> Snapshot:
    """Return the branch with the target's own edits of these files merged in, where they can be."""
    blobs = branch.blob_cache
    files = {
        path: patches.applied(blobs, (base.tree.file(path), branch.tree.file(path)), onto)
        for path in paths
        if (onto := target.tree.file(path)) != base.tree.file(path)
    }
    return Snapshot(blobs, branch.tree.with_entries({p: f for p, f in files.items() if f}))


def _of_a_policy_change(repo: Repository, decision: Decision, commit: str) -> Stale | None:
    snapshot, ends = repo.snapshot(commit), gate_subject.policy_digests(decision.gate)
    if not ends or snapshot.policy_digest in ends or snapshot.is_used(decision.id):
        return None
    cause = merge_gate.stale_cause(decision.id, [layout.POLICY])
    return Stale([layout.POLICY], cause, "run the command that proposed this policy again")
