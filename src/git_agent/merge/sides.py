"""Find the two sides of a conflict that git has stopped at, and which one wins."""

from collections.abc import Sequence

from git_agent.git.commits import commit_ids, read_commits
from git_agent.git.stopped_operation import StoppedOperation
from git_agent.history.merge_fields import Sides
from git_agent.history.merge_solver import sides_of_merge
from git_agent.history.project import ProjectView
from git_agent.records import layout
from git_agent.records.snapshot import Snapshot


def sides_of(project: ProjectView, stopped: StoppedOperation, head: str) -> Sides:
    """Return the two sides of the stopped operation.

    Only a merge has a choice. Any other commit must be a step forward from HEAD.
    """
    repo, ours = project.repo, project.repo.snapshot(head)
    if stopped.merged or stopped.squashed:
        commits = [head, stopped.squashed] if stopped.squashed else [head, *stopped.merged]
        commits = _default_first(project, commits) if stopped.merged else commits
        return sides_of_merge(repo, [(commit, repo.snapshot(commit)) for commit in commits])
    if stopped.picked:
        (commit,) = read_commits(repo.git, [stopped.picked])
        return Sides(
            repo.snapshot(next(iter(commit.parents), None)), ours, repo.snapshot(commit.oid)
        )
    if stopped.name == "revert":
        return Sides(staged(stopped, ours), ours, staged(stopped, ours))  # Records never go back.
    return _from_the_index(stopped, ours)


def staged(stopped: StoppedOperation, head: Snapshot) -> Snapshot:
    """Return the records in the index, with HEAD's version wherever there is a conflict."""
    files = stopped.stages[0] | stopped.stages[2]
    gone = {path: None for path, _ in head.records.files() if path not in files}
    return head.with_files(gone | {p: file for p, file in files.items() if head.file(p) != file})


def _default_first(project: ProjectView, commits: Sequence[str]) -> list[str]:
    """Sort commits by how little they lack of the default branch, or of a protected HEAD."""
    trunk, git = project.auditor.protected_head or project.trunk, project.repo.git
    return sorted(commits, key=lambda one: len(commit_ids(git, [trunk], [one])) if trunk else 0)


def _from_the_index(stopped: StoppedOperation, ours: Snapshot) -> Sides:
    """Return a patch's sides from the index. It has no commit, so only conflicts show them."""
    _, old, _, new = stopped.stages
    base = ours.with_files({path: old.get(path) for path in stopped.conflicts})
    other = staged(stopped, ours).with_files({path: new.get(path) for path in stopped.conflicts})
    # The files of a milestone that only HEAD has must not pass for the patch's own.
    foreign = {
        path: None
        for path, file in ours.records.files()
        if (place := layout.place_of(path)) and place.milestone
        if (mission := base.mission(place.id)) and place.milestone not in mission.by_id
        if other.file(path) == file
    }
    return Sides(base.with_files(foreign), ours, other.with_files(foreign))
