"""List the places where someone may be working: worktrees, branches and pull requests."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.commits import Commit, read_commits, record_changes
from git_agent.git.repository import Repository
from git_agent.names import BOARD
from git_agent.records.tree import File

_REQUESTS = ("refs/pull/", "refs/merge-requests/", "refs/pull-requests/")
REQUEST_REFSPECS = tuple(f"+{space}*/head:{space}*/head" for space in _REQUESTS[:2])
"""Where GitHub, Gitea and GitLab publish the head of each request, a fork's too."""


def is_a_requests_ref(ref: str) -> bool:
    """Tell whether a forge keeps a pull request at this ref, or opens one for a push to it."""
    return ref.startswith((*_REQUESTS, "refs/for/"))


class Tip(NamedTuple):
    kind: str
    """One of local, remote, request and detached, or board for a question's copy."""
    label: str
    """As git would name it here; a path for a detached worktree."""
    oid: str
    branch: str | None = None
    """Its name without a remote's, which its local and remote copies share."""


class TipDiff(NamedTuple):
    """A commit at the tip of some branches, and the records in which it differs from a base."""

    tips: list[Tip]
    commit: Commit
    changed: dict[str, File | None]


def tips(repo: Repository) -> list[Tip]:
    names = sorted(repo.remotes(), key=len, reverse=True)
    requests = [pattern for remote in names for pattern in _request_refs(repo, remote)]
    found = []
    for ref, oid in repo.refs("refs/heads/", "refs/remotes/", *_REQUESTS).items():
        label = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
        remote = next((name for name in names if label.startswith(f"{name}/")), None)
        if label in (BOARD, f"{remote}/{BOARD}"):
            continue
        if ref.startswith("refs/heads/"):
            found.append(Tip("local", label, oid, label))
        elif remote and ref != label and not any(one.fullmatch(ref) for one in requests):
            found.append(Tip("remote", label, oid, label.removeprefix(f"{remote}/")))
        elif not (ref.startswith(_REQUESTS) and ref.endswith("/merge")):
            found.append(Tip("request", label, oid))
    detached = (one for one in worktrees(repo) if one.ref is None)
    return [*found, *(Tip("detached", str(one.path), one.head) for one in detached)]


def diffs_from(repo: Repository, base: str, wanted: list[Tip]) -> Iterator[TipDiff]:
    """Yield how the records at each tip differ from those at `base`, from one git process."""
    by_commit: dict[str, list[Tip]] = {}
    for tip in wanted:
        by_commit.setdefault(tip.oid, []).append(tip)
    commits = [one for one in read_commits(repo.git, list(by_commit)) if one.oid in by_commit]
    pairs = [commit._replace(parents=(base,)) for commit in commits if commit.oid != base]
    changes = iter(list(record_changes(repo.git, pairs)) if pairs else ())
    for commit in commits:
        yield TipDiff(by_commit[commit.oid], commit, {} if commit.oid == base else next(changes))


def _request_refs(repo: Repository, remote: str) -> Iterator[re.Pattern[str]]:
    """Yield patterns for the refs that hold pull requests.

    A refspec may file pull requests among a remote's branches, as origin/pr/12.
    """
    for refspec in repo.settings(f"remote.{remote}.fetch"):
        source, _, destination = refspec.removeprefix("+").partition(":")
        if source.startswith(_REQUESTS):
            yield re.compile(re.escape(destination).replace(r"\*", ".+"))


# While these are under way HEAD is detached, and git returns to the branch afterwards.
_BRANCH_IN_USE = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Worktree(NamedTuple):
    path: Path
    head: str
    ref: str | None
    """None on a detached HEAD."""


def worktrees(repo: Repository) -> list[Worktree]:
    listing = repo.worktree_listing().split("\0\0")
    entries = (dict(row.partition(" ")[::2] for row in entry.split("\0")) for entry in listing)
    return [
        Worktree(Path(entry["worktree"]), entry["HEAD"], entry.get("branch"))
        for entry in entries
        if "HEAD" in entry
    ]


def holder_of(repo: Repository, ref: str) -> Repository | None:
    """Return the worktree that would be out of step if the branch moved without it."""
    if repo.work_tree and repo.head_ref() == ref:
        return repo
    for worktree in worktrees(repo):
        is_there = (worktree.path / ".git").exists()
        if worktree.ref == ref and not is_there:
            cause = f"{ref} is checked out in {worktree.path}, which is missing"
            raise CannotRun(cause, "if it is gone for good: git worktree prune")
        if is_there and worktree.ref in (ref, None):
            other = Repository(repo.git.elsewhere(worktree.path))
            if worktree.ref or _will_return_to(other, ref):
                return other
    return None


def _will_return_to(repo: Repository, ref: str) -> bool:
    files = (repo.git_dir / name for name in _BRANCH_IN_USE)
    names = {file.read_text(errors="surrogateescape").strip() for file in files if file.exists()}
    return bool(names & {ref, ref.removeprefix("refs/heads/")})
