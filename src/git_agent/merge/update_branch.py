"""Merge another commit into the checked-out branch, all at once or not at all.

The merge is worked out beside the work tree, so neither a conflict nor a kill leaves half of it.
"""

import shlex
from collections.abc import Sequence

from git_agent.errors import Refused
from git_agent.git.repository import Repository
from git_agent.git.trial_merge import trial_merge
from git_agent.git.write_objects import write_commit, write_tree, write_trial_commit
from git_agent.history.merge_solver import sides_of_merge
from git_agent.history.merge_versions import unit_of
from git_agent.merge.join_records import RecordJoin
from git_agent.records import layout, trailers
from git_agent.rules.checker import check
from git_agent.text import command, listed
from git_agent.write.draft import Draft
from git_agent.write.session import Session


def update_branch(session: Session, other: str, name: str, subject: str) -> list[str]:
    """Bring in the commit that `name` points at, and return notes on the records that were settled.

    That commit becomes the first parent, so that its branch keeps its own line if the merge lands.
    """
    repo = session.repo
    with session.change() as draft:
        head = draft.tip
        assert head is not None
        if repo.is_ancestor(other, head):
            return []
        is_behind = repo.is_ancestor(head, other)
        commit, notes = (other, []) if is_behind else _merge(draft, other, head, name, subject)
        session.target.advance(head, commit, f"git agent: merge {name}")
        return notes


def _merge(draft: Draft, other: str, head: str, name: str, subject: str) -> tuple[str, list[str]]:
    repo, auditor, parents = draft.repo, draft.view.auditor, [other, head]
    by_hand = f"{shlex.join(['git', 'merge', name])}; {command('resolve')}"
    merged, conflicts = trial_merge(repo, other, head)
    if conflicts and all(map(layout.place_of, conflicts)):
        merged, _ = trial_merge(repo, other, _agreeing_with(repo, other, head, conflicts))
    if merged is None:
        paths = [path for path in conflicts if not layout.place_of(path)] or conflicts
        cause = f"this branch conflicts with {name} in {listed(paths)}, so nothing was merged"
        raise Refused(cause, by_hand, "settle the conflict, commit, and run the same line again")
    start, units = repo.snapshot(merged), set(map(unit_of, conflicts))
    sides = sides_of_merge(repo, [(one, repo.snapshot(one)) for one in parents])
    legal = [auditor.state(one).legal for one in parents]
    join = RecordJoin(draft, auditor, sides, legal, legal[0], units)
    notes, _ = join.settle(start, units.union(join.moved), by_hand)
    steps = check(legal, draft.after, trailers.Declaration(), draft.authority).steps(draft.actor)
    lines = [trailers.trailer(step) for step in steps if step.inferred and not step.is_edit]
    message = trailers.compose(subject, [], [*lines, *(one.trailer(draft.actor) for one in notes)])
    settled = {path: draft.after.file(path) for path in start.changed_paths(draft.after)}
    commit = write_commit(repo, write_tree(repo, merged, settled), parents, message)
    return commit, [f"{note.id}: {note.text}" for note in notes]


def _agreeing_with(repo: Repository, other: str, head: str, paths: Sequence[str]) -> str:
    """Return a commit after `head` that has the other side's version of these records."""
    theirs = repo.snapshot(other)
    tree = write_tree(repo, head, {path: theirs.file(path) for path in paths})
    return write_trial_commit(repo, tree, [head], "without its conflicts\n")
