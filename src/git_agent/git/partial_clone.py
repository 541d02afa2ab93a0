"""Fetch in bulk what a partial clone lacks, where git would fetch one object at a time.

This only saves time. Whatever is still missing, git fetches when it is read, or says why not.
"""

from collections.abc import Collection
from contextlib import suppress

from git_agent.git.process import Git, GitFailed
from git_agent.names import ROOT

# With --missing, rev-list fetches nothing by itself.
_LIST = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--ignore-missing")
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--filter=blob:none"),
    *("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc", "--stdin"),
)


def fetch_trees(git: Git, revisions: str) -> None:
    """Fetch all the trees of some commits. `revisions` are lines for rev-list."""
    if git.promisor:
        _fetch(git, _missing(git, revisions, "--filter=tree:1"))


def fetch_records(git: Git, revisions: str) -> None:
    """Fetch everything under .agent in these commits and in their parents."""
    if not git.promisor:
        return
    listing = git.run("rev-list", "--boundary", "--ignore-missing", "--stdin", input=revisions)
    if commits := listing.replace("-", ""):
        _fetch(git, _missing(git, commits, "--no-walk", "--filter=tree:1"))
        _fetch(git, _missing(git, commits, "--no-walk", "--sparse", "--", ROOT))


def fetch_everything(git: Git, revisions: str) -> None:
    """Fetch all trees and blobs of these commits."""
    if git.promisor:
        fetch_trees(git, revisions)
        _fetch(git, _missing(git, revisions))


def fetch_blobs(git: Git, oids: Collection[str]) -> None:
    if git.promisor:
        present = git.run(*_LIST, "--stdin", input="\n".join(oids)).split()
        _fetch(git, set(oids).difference(present))


def _missing(git: Git, revisions: str, *options: str) -> list[str]:
    with suppress(GitFailed):
        lines = git.run(*_LIST, "--stdin", *options, input=revisions).split()
        return [line[1:] for line in lines if line.startswith("?")]
    return []


def _fetch(git: Git, oids: Collection[str]) -> None:
    if oids and git.promisor and git.environment.get("GIT_NO_LAZY_FETCH", "0") == "0":
        with suppress(GitFailed):
            git.run(*_FETCH, "--", git.promisor, input="\n".join(oids))
