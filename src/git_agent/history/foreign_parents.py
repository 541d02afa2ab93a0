"""Find the parents of a merge that belong to another project, as a vendored library does.

Their records were made under another policy. So the merge need not keep them, and they excuse
nothing in it.
"""

from collections.abc import Callable, Mapping

from git_agent.git.file_history import folders
from git_agent.git.repository import Repository
from git_agent.names import ROOT
from git_agent.records.snapshot import Snapshot


def foreign_parents(
    repo: Repository,
    merge: str,
    result: Snapshot,
    parents: Mapping[str, Snapshot],
    governing_project: Callable[[], str],
) -> set[str]:
    """Return the parents of neither the result's project nor the one that judges the merge."""
    projects = {oid: one.policy.project for oid, one in parents.items() if one.policy}
    own = result.policy.project if result.policy else None
    others = {oid for oid, project in projects.items() if project != own}
    if not others:
        return set()
    if own not in projects.values():
        # With no project of its own, only a merge that vendors one leaves its records behind.
        first = next(iter(parents.values()))
        if result.is_initialized or first.is_initialized or not _vendors(repo, merge):
            return set()
    return {oid for oid in others if projects[oid] != governing_project()}


def _vendors(repo: Repository, commit: str) -> bool:
    return any(path.endswith(f"/{ROOT}") for path in folders(repo.git, commit))
