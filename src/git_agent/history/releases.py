"""Find the code that a release would tag, and the release before it."""

from itertools import pairwise
from typing import NamedTuple

from git_agent.git import refs
from git_agent.git.commits import Commit, commit_ids, walk
from git_agent.git.repository import Repository
from git_agent.history.digest_lookup import tagged
from git_agent.records.policy import Policy
from git_agent.text import counted

_TAGS = "refs/tags/"
_COMMITS_SHOWN = 20


class Release(NamedTuple):
    tag: str
    commit: str


def last_code_commit(repo: Repository, commit: str) -> str:
    """Return the commit that gave this one its code, passing over those that hold only records."""
    line = commit_ids(repo.git, [commit], [], "--first-parent")
    changing = (new for new, old in pairwise(line) if _changes_code(repo, old, new))
    return next(changing, line[-1])


def previous_release(repo: Repository, policy: Policy, tag: str, commit: str) -> Release | None:
    """Return the nearest tag in a commit's history. Before a protected tag, only such a one."""
    earlier = [ref for ref in repo.refs(f"--merged={commit}", _TAGS) if ref != _TAGS + tag]
    if policy.protections(_TAGS + tag):
        earlier = list(filter(policy.protections, earlier))
    name = refs.nearest_tag(repo, commit, [ref.removeprefix(_TAGS) for ref in earlier])
    found = tagged(repo, name) if name else None
    return Release(name, found) if name and found else None


def summary(repo: Repository, previous: Release, commit: str) -> list[str]:
    """Return lines that count the commits of code since a release, and name the newest."""

    def has_code(one: Commit) -> bool:
        return _changes_code(repo, next(iter(one.parents), None), one.oid)

    new = list(filter(has_code, walk(repo.git, [commit], [previous.commit], "--no-merges")))[::-1]
    lines = [f"  {one.oid[:12]} {one.subject}" for one in new[:_COMMITS_SHOWN]]
    more = [f"  and {len(new) - len(lines)} more"] if len(new) > len(lines) else []
    return [f"Since {previous.tag}: {counted(len(new), 'commit')} of code", *lines, *more]


def _changes_code(repo: Repository, old: str | None, new: str) -> bool:
    return bool(repo.snapshot(old).code_changes(repo.snapshot(new)))
