"""Recover from an illegal commit that got in."""

from collections.abc import Iterator

from git_agent.git.commits import Commit, commit_ids, read_commits
from git_agent.git.repository import Repository
from git_agent.history.last_legal import Held
from git_agent.history.merge_fields import Sides, join_fields
from git_agent.history.merge_versions import is_page, join_page, joined, unit_of
from git_agent.merge import repair_commit
from git_agent.merge.reinstate import reinstate
from git_agent.merge.repair_commit import RepairResult
from git_agent.records.mission import Mission
from git_agent.records.model import Record
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.rules.rule import Scope
from git_agent.text import command
from git_agent.write.draft import Draft
from git_agent.write.session import Session


def repair(session: Session, *, is_dry: bool = False) -> RepairResult:
    with repair_commit.draft_repair(session) as draft:
        state = draft.state
        if not state.unrepaired:
            draft.repo.require_history()
            return reinstate(draft, is_dry=is_dry) or RepairResult()
        # A step that is merely due, as after a rebase, is taken. Going back would lose a verdict.
        notes = repair_commit.take_due_steps(draft)
        held = _to_restore(draft)
        draft.after = draft.after.with_files(held)
        notes += [*_restored(draft, held), *dict.fromkeys(_keep_later_steps(draft, held))]
        restored = state.actual.with_files({path: draft.after.file(path) for path in held})
        notes += repair_commit.take_due_steps(draft)
        owned_up = [one for one in state.unrepaired if one.rule.scope is Scope.MESSAGE]
        owned_up += (
            one
            for one in state.unsettled
            if state.actual.file(one.path) == draft.after.file(one.path)
        )
        notes += (
            Note((one.commit or "")[:7], f"put on record that {one.cause}") for one in owned_up
        )
        paths = state.actual.changed_paths(draft.after)
        if is_dry:
            return RepairResult(None, paths, notes)
        lines = [
            *repair_commit.step_trailers(draft, restored),
            *repair_commit.retractions(owned_up),
        ]
        commit = draft.commit_repair("repair the records", list(map(str, notes)), lines)
        is_overruled = draft.view.auditor.overruled(commit)
        return RepairResult(commit, paths, notes, [], command("resolve") if is_overruled else None)


def _to_restore(draft: Draft) -> Held:
    state, held = draft.state, repair_commit.still_held(draft, draft.after)
    mended = repair_commit.still_held(draft, state.actual).keys() - held.keys()
    held |= {path: file for path, file in state.held.items() if path not in mended}
    for path in filter(is_page, held):
        written = state.actual.file(path)
        if written and held[path] and state.actual.text(path) is not None:
            held[path] = join_page(draft.repo, path, None, held[path], written)
    return held


def _restored(draft: Draft, held: Held) -> Iterator[Note]:
    faults = {
        one.path: f" [{one.rule.id} in {(one.commit or '')[:7]}]" for one in draft.state.unrepaired
    }
    for path, file in sorted(held.items()):
        yield Note(path, ("restored" if file else "removed") + faults.get(path, ""))


def _keep_later_steps(draft: Draft, held: Held) -> Iterator[Note]:
    """Redo each commit that changed those files legally, on top of the illegal change."""
    repo, units = draft.repo, {unit_of(path) for path in held if not is_page(path)}
    for commit in _commits_since_legal(draft, held):
        sides = Sides(repo.snapshot(commit.parents[0]), draft.after, repo.snapshot(commit.oid))
        touched = units.intersection(map(unit_of, sides.base.changed_paths(sides.other)))
        # A verdict and its waitpoints stand together, and one bad file must not sink the rest.
        for group in [touched, *({unit} for unit in sorted(touched))]:
            redone = _redone(repo, sides._replace(kept=draft.after), group)
            candidate = draft.after.with_files({p: redone.file(p) for p in held if not is_page(p)})
            if draft.after.changed_paths(candidate) and not repair_commit.faults(draft, candidate):
                draft.after = candidate
                yield Note(commit.oid[:7], "kept its legal change")


def _redone(repo: Repository, commit: Sides, units: set[str]) -> Snapshot:
    """Apply only the fields that a commit changed, so that the illegal ones are left out."""
    result = commit.kept
    for unit in units:
        base, kept, other = (side.load(Record, unit) for side in commit)
        if isinstance(kept, Mission) and isinstance(other, Mission):
            original = commit.other.with_models(other.evolve(created_at=kept.created_at))
            result = result.with_files(
                next(joined(repo, unit, commit._replace(other=original))).files
            )
        elif base and kept and other:
            result = result.with_models(join_fields(base, other, kept))
    return result


def _commits_since_legal(draft: Draft, held: Held) -> list[Commit]:
    """Return the commits after the first illegal one, oldest first."""
    repo, state, left = draft.repo, draft.state, set(held)
    assert draft.tip is not None
    since = []
    options = ("--topo-order", "--no-merges", "--", *held)
    for commit in (
        read_commits(repo.git, commit_ids(repo.git, [draft.tip], [], *options)) if held else ()
    ):
        before, after = repo.snapshot(next(iter(commit.parents), None)), repo.snapshot(commit.oid)
        changed = {path for path in left if before.file(path) != after.file(path)}
        legal = {p for p in changed if state.legal.file(p) in (before.file(p), after.file(p))}
        if changed - legal and commit.parents:
            since.append(commit)
        if not (left := left - legal):
            break
    return since[::-1]
