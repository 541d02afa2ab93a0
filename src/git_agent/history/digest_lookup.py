"""Find the proposal or the commit that a digest in a gate names."""

from git_agent.git.commits import ALL_CODE, commit_ids
from git_agent.git.repository import Repository
from git_agent.records import gate_subject, layout
from git_agent.records.codec import Unreadable
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File

_RECENT = "--max-count=300"


def proposal_digest_of(repo: Repository, file: File | None) -> str | None:
    try:
        return gate_subject.proposal_digest(repo.blob_cache.read(file)) if file else None
    except Unreadable:
        return None


def proposal_with(repo: Repository, path: str, digest: str) -> File | None:
    """Return the version of a proposal that has this digest, from any branch's history."""
    commits = commit_ids(repo.git, [], [], *ALL_CODE, _RECENT, "--full-history", "--", path)
    files = (repo.snapshot(commit).tree.file(path) for commit in commits)
    return next((file for file in files if proposal_digest_of(repo, file) == digest), None)


def find_proposal(repo: Repository, snapshot: Snapshot, path: str, digest: str) -> File | None:
    """Do as `proposal_with`, but try a snapshot first, which takes no search."""
    file = snapshot.tree.file(path)
    return file if proposal_digest_of(repo, file) == digest else proposal_with(repo, path, digest)


def commit_with_code(repo: Repository, digest: str, decision_id: str) -> str | None:
    """Return a commit whose code has this digest.

    Look where the question was asked, then at each ref, then in recent history.
    """
    asking = (*ALL_CODE, _RECENT, "--", layout.decision(decision_id))
    for where in (asking, (*ALL_CODE, "--no-walk"), (*ALL_CODE, _RECENT)):
        for commit in commit_ids(repo.git, [], [], *where):
            if repo.snapshot(commit).code_digest == digest:
                return commit
    return None


def tagged(repo: Repository, tag: str) -> str | None:
    """Return a tag's commit by its exact name. Git would also try refs/heads/refs/tags/NAME."""
    ref = f"refs/tags/{tag}"
    oid = repo.refs(ref).get(ref) if "\0" not in tag else None
    return repo.commit(oid) if oid else None
