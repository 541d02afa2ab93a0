"""Every place where someone may be working: worktrees, branches and fetched pull requests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from git_agent.records.tree import File
from git_agent.repo.commits import Commit, read_commits, record_changes
from git_agent.repo.repository import Repository
from git_agent.repo.worktrees import worktrees

_REQUESTS = ("refs/pull/", "refs/merge-requests/", "refs/pull-requests/")


class Tip(NamedTuple):
    kind: str
    """One of local, remote, request and detached."""
    label: str
    """As git would name it here; a path for a detached worktree."""
    oid: str
    branch: str | None = None
    """Its name without a remote's, which its local and remote copies share."""


class Offshoot(NamedTuple):
    """One commit, seen as its difference from another."""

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
        if ref.startswith("refs/heads/"):
            found.append(Tip("local", label, oid, label))
        elif remote and ref != label and not any(one.fullmatch(ref) for one in requests):
            found.append(Tip("remote", label, oid, label.removeprefix(f"{remote}/")))
        elif not (ref.startswith(_REQUESTS) and ref.endswith("/merge")):
            found.append(Tip("request", label, oid))
    detached = (one for one in worktrees(repo) if one.ref is None)
    return [*found, *(Tip("detached", str(one.path), one.head) for one in detached)]


def offshoots(repo: Repository, base: str, wanted: list[Tip]) -> Iterator[Offshoot]:
    """From one git process, which opens only the folders that differ from those of `base`."""
    by_commit: dict[str, list[Tip]] = {}
    for tip in wanted:
        by_commit.setdefault(tip.oid, []).append(tip)
    commits = [one for one in read_commits(repo.git, list(by_commit)) if one.oid in by_commit]
    pairs = [commit._replace(parents=(base,)) for commit in commits]
    for commit, changed in zip(commits, record_changes(repo.git, pairs), strict=True):
        yield Offshoot(by_commit[commit.oid], commit, changed)


def _request_refs(repo: Repository, remote: str) -> Iterator[re.Pattern[str]]:
    """A refspec may file pull requests among a remote's branches, as origin/pr/12."""
    for refspec in repo.settings(f"remote.{remote}.fetch"):
        source, _, destination = refspec.removeprefix("+").partition(":")
        if source.startswith(_REQUESTS):
            yield re.compile(re.escape(destination).replace(r"\*", ".+"))
