"""Find where the project's history begins, and the commits that changed its policy."""

from collections.abc import Sequence

from git_agent.git.commits import Commit, commit_ids, read_commits
from git_agent.git.repository import Repository
from git_agent.records import layout
from git_agent.records.model import sha256
from git_agent.rules.governing_policy import Past


def policy_commits(repo: Repository, tips: Sequence[str], *options: str) -> list[Commit]:
    """Return the commits that changed the policy, oldest first, merges included."""
    order = ("--topo-order", "--reverse", "--full-history")
    oids = commit_ids(repo.git, tips, [], *order, *options, "--", layout.POLICY)
    # A walk that is limited to a path may leave out a commit's real parents.
    return read_commits(repo.git, oids)


def recent_policy_commits(repo: Repository, tips: Sequence[str]) -> list[Commit]:
    """Do as `policy_commits`, without reading the history before `init`, which may be long.

    This is blind to a project that was wholly deleted and begun again. No push hook lets that in,
    and `verify` and the gates read everything.
    """
    commits = policy_commits(repo, tips, "--remove-empty")
    earlier = [repo.snapshot(parent) for parent in commits[0].parents] if commits else []
    if any(snapshot.records.entries for snapshot in earlier):
        return policy_commits(repo, tips)
    return commits


def past_of(repo: Repository, commits: Sequence[Commit]) -> Past:
    """Sum up the commits that changed the default branch's policy."""
    snapshots = {commit.oid: repo.snapshot(commit.oid) for commit in commits}
    policies = [snapshot.policy for snapshot in snapshots.values() if snapshot.policy]
    if repo.is_shallow or not policies:
        return Past(policies)
    # A vendored project's history may be merged in, with a policy of its own.
    policies = [one for one in policies if one.project == policies[-1].project]
    first = sorted(one.oid for one in commits if _begins(repo, one, policies[-1].project))
    return Past(policies, [snapshots[oid] for oid in first], sha256(" ".join(first)))


def beginnings(repo: Repository, tip: str, known: str, project: str) -> list[str]:
    """Return the commits that set the project up, among those that `known` lacks."""
    oids = commit_ids(repo.git, [tip], [known], "--full-history", "--", layout.POLICY)
    return [one.oid for one in read_commits(repo.git, oids) if _begins(repo, one, project)]


def _begins(repo: Repository, commit: Commit, project: str) -> bool:
    policy, parents = repo.snapshot(commit.oid).policy, map(repo.snapshot, commit.parents)
    return bool(policy and policy.project == project) and not any(p.is_initialized for p in parents)


def before_init(repo: Repository, tips: Sequence[str]) -> Sequence[str]:
    """Return where a replay starts: before any policy, or where a shallow history ends."""
    if repo.is_shallow:
        return repo.shallow_ends()
    commits = policy_commits(repo, tips)
    return commits[0].parents if commits else tips
