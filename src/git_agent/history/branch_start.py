"""Find the commit that a new protected branch is judged from, or a release compared with.

Only the result of a push is gated, so the default branch's history may hold code that nobody
approved: a commit that the same push reverted, or the drafts of an approved branch.
"""

from collections.abc import Callable
from functools import cache, partial

from git_agent.git.commits import commit_ids
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.history import merge_target, policy_history
from git_agent.history.auditor import Auditor
from git_agent.records.decision import Decision
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.rules import merge_gate
from git_agent.rules.tally import key_of


def base_and_target(auditor: Auditor, branch: str, tip: str) -> tuple[str | None, str | None]:
    """Return where a change forked from a branch, and the tip that it would merge into.

    The branch need not exist yet.
    """
    repo, ref = auditor.repo, f"refs/heads/{branch}"
    if target := merge_target.target_tip(repo, branch, tip):
        return repo.merge_base(target, tip), target
    default = default_branch(repo)
    start = start_of(auditor, default.ref, ref, tip) if default else None
    return start, start


def start_of(auditor: Auditor, default_ref: str, ref: str, tip: str) -> str | None:
    """Return the merge base with the default branch, if all changes since then were approved.

    Otherwise the default branch's tip, so that each difference from it needs an approval.
    """
    repo, trunk, authority = auditor.repo, auditor.trunk, auditor.trunk_authority
    fork = repo.merge_base(trunk, tip) if trunk else None
    if not (fork and trunk and authority) or fork == trunk:
        return fork
    today, earlier = authority.policy, _policies_before(repo, fork, trunk)

    def gated(paths: list[str]) -> set[str]:
        ever = {path for policy in earlier for path in policy.gated(default_ref, paths)}
        return ever & today.gated(default_ref, paths) & today.gated(ref, paths)

    before, after = repo.snapshot(fork), auditor.counted(auditor.state(trunk).legal, authority)
    has_landed = partial(merge_target.has_landed, repo, fork)
    between = cache(partial(merge_target.versions_since, repo, fork, trunk))
    objection = partial(_never_signed, snapshot=after)
    since = merge_gate.Merge(default_ref, before, after, gated, objection, has_landed, between)
    return fork if merge_gate.is_wholly_approved(since) else trunk


def _never_signed(
    decision: Decision, is_spent: Callable[[], bool] | None, snapshot: Snapshot
) -> str | None:
    """Return why a change had no signed approval when it landed, whether or not that holds now."""
    votes = (vote for vote in snapshot.votes(decision.id) if vote.statement.verdict == "approve")
    is_signed = decision.status == "approved" and any(map(key_of, votes))
    if not is_signed:
        return f"{decision.id} has no signed approval"
    return f"{decision.id} had landed before" if is_spent and is_spent() else None


def _policies_before(repo: Repository, commit: str, trunk: str) -> list[Policy]:
    """Return the policies that do not descend from a commit. Any may have applied to it."""
    later = set(commit_ids(repo.git, [trunk], [commit], "--ancestry-path"))
    oids = (one.oid for one in policy_history.policy_commits(repo, [trunk]) if one.oid not in later)
    return [policy for oid in oids if (policy := repo.snapshot(oid).policy)]
