"""Update commit messages to match the records that `resolve` has changed."""

import re
from collections.abc import Mapping, Sequence

from git_agent.git.commits import read_commits
from git_agent.git.stopped_operation import StoppedOperation
from git_agent.git.write_objects import raw_commit, write_raw_commit, write_tree, write_trial_commit
from git_agent.records import trailers
from git_agent.records.renumbering import MILESTONE_ID, Renumbering
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.rules.checker import Report, check
from git_agent.rules.message import FALSE_TRAILER

_ROOTS = re.compile(r"\Atree \w+\n(parent \w+\n)*")
_SIGNATURE = re.compile(r"^gpgsig.*\n( .*\n)*", re.M)


def reword(
    stopped: StoppedOperation,
    report: Report,
    renumberings: Sequence[Renumbering],
    notes: Sequence[Note],
    actor: str,
) -> None:
    """Correct the pending commit message now, since `rebase --continue` runs no hook."""
    new_ids = {} if stopped.merged else _record_ids(renumberings)
    parents = [change.before for change in report.changes]
    after, authority = report.changes[0].after, report.changes[0].authority

    def judged(message: str) -> Report:
        return check(parents, after, trailers.parse(message), authority)

    def made_true(message: str) -> str:
        message = _renamed(message, new_ids)
        false = {one.detail for one in judged(message).findings if one.rule is FALSE_TRAILER}
        lines = message.split("\n")
        return "\n".join(line for line in lines if false.isdisjoint(trailers.parse(line).steps))

    steps = judged(made_true(stopped.message())).steps(actor)
    lines = [trailers.trailer(step) for step in steps if step.inferred and not step.is_edit]
    stopped.reword(made_true, [*lines, *(note.trailer(actor) for note in notes)])


def renumber_coming_picks(
    stopped: StoppedOperation, settled: Snapshot, picked: Snapshot, done: Sequence[Renumbering]
) -> None:
    """Rewrite the remaining picks, which would otherwise change whatever has their old number."""
    repo = stopped.repo
    commits = read_commits(repo.git, stopped.coming_picks()) if done else []
    if not commits:
        return
    last = repo.snapshot(commits[-1].oid)
    renumberings = [Renumbering.apart(picked, settled, last, one.mission_id) for one in done]

    def renumbered_tree(commit: str) -> str:
        old = new = repo.snapshot(commit)
        for renumbering in renumberings:
            new = renumbering.applied_to(new)
        return write_tree(repo, commit, {path: new.file(path) for path in old.changed_paths(new)})

    copies = {}
    for commit in (one for one in commits if len(one.parents) == 1):
        parent = write_trial_commit(repo, renumbered_tree(commit.parents[0]), [], "renumbered")
        head, _, message = raw_commit(repo, commit.oid).partition("\n\n")
        roots = f"tree {renumbered_tree(commit.oid)}\nparent {parent}\n"
        head = _ROOTS.sub(roots, _SIGNATURE.sub("", f"{head}\n"))
        copy = f"{head}\n{_renamed(message, _record_ids(renumberings))}\n"
        copies[commit.oid] = write_raw_commit(repo, copy)
    stopped.replace_picks(copies)


def _record_ids(renumberings: Sequence[Renumbering]) -> dict[str, str]:
    return {old: new for one in renumberings for old, new in one.record_ids.items()}


def _renamed(message: str, new_ids: Mapping[str, str]) -> str:
    return MILESTONE_ID.sub(lambda found: new_ids.get(found[0], found[0]), message)
