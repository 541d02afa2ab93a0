"""Find the branch that a change would merge into, and whether it has landed there."""

from git_agent.git.commits import commit_ids
from git_agent.git.default_branch import remote_of
from git_agent.git.repository import Repository
from git_agent.records import layout
from git_agent.records.change_set import ChangeSet
from git_agent.records.tree import File


def has_landed(repo: Repository, tip: str | None, change: ChangeSet, paths: set[str]) -> bool:
    """Tell whether a branch has taken the change to these paths, even if it was reverted since.

    A change lands with its request, and whole, so any one of its paths tells. Its `base` is the
    requester's own word, and is not relied on.
    """
    request = layout.change_set(change.digest)
    if not tip or not repo.snapshot(tip).file(request):
        return False
    path = min(paths or change.versions)
    unchanged, _ = change.versions[path]
    touching = commit_ids(repo.git, [tip], [], "--full-history", "--", request, path)
    snapshots = map(repo.snapshot, touching)
    return any(one.file(request) and one.tree.file(path) != unchanged for one in snapshots)


def versions_since(
    repo: Repository, base: str | None, tip: str | None, path: str
) -> list[File | None]:
    """Return the versions that the commits after `base` gave a file, newest first."""
    tips, known = ([*filter(None, [one])] for one in (tip, base))
    commits = commit_ids(repo.git, tips, known, "--topo-order", "--full-history", "--", path)
    return list(dict.fromkeys(repo.snapshot(commit).tree.file(path) for commit in commits))


def target_tip(repo: Repository, branch: str, source: str) -> str | None:
    """Return the tip that `source` would merge into: the remote's, unless the local is ahead.

    For commits made on the branch itself it is always the remote's, which is what they will move.
    """
    local_ref, remote_ref = f"refs/heads/{branch}", f"refs/remotes/{remote_of(repo)}/{branch}"
    tips = repo.refs(local_ref, remote_ref)
    local, published = tips.get(local_ref), tips.get(remote_ref)
    if local and published and repo.is_ancestor(published, local):
        return published if repo.is_ancestor(source, local) else local
    return published or local
