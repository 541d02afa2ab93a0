"""Settle the conflicts between records that git's line merge cannot."""

import re
import shlex
from collections.abc import Iterable, Mapping

from git_agent.errors import Refused
from git_agent.git.checkout import Checkout
from git_agent.git.process import as_text
from git_agent.git.resolve_journal import ResolveJournal
from git_agent.git.stopped_operation import StoppedOperation
from git_agent.history import merge_versions
from git_agent.merge import repair_commit, reword
from git_agent.merge.due_steps import misdirected
from git_agent.merge.join_records import RecordJoin
from git_agent.merge.reinstate import reinstate
from git_agent.merge.repair_commit import RepairResult
from git_agent.merge.sides import sides_of, staged
from git_agent.records import layout, resolve_notes
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration, compose
from git_agent.records.tree import File
from git_agent.rules.checker import check
from git_agent.write.draft import Draft
from git_agent.write.session import Session


def resolve(session: Session, *, is_dry: bool = False) -> RepairResult:
    with Checkout(session.repo).exclusive():
        if stopped := StoppedOperation.find(session.repo):
            if patch := stopped.unapplied_patch:
                raise Refused(
                    "git am has applied nothing of this patch, so there is no conflict to settle",
                    f"git apply --3way {shlex.quote(str(patch))}; git agent resolve",
                    "if nothing of it is wanted: git am --skip",
                )
            return Resolver(session, stopped).run(is_dry=is_dry)
    return _afterwards(session, is_dry=is_dry)


def _afterwards(session: Session, *, is_dry: bool) -> RepairResult:
    """Commit the steps that are due after a merge in which git found no conflict."""
    with repair_commit.draft_repair(session) as draft:
        if reinstated := reinstate(draft, is_dry=is_dry):
            return reinstated
        start = draft.after
        notes = repair_commit.take_due_steps(draft)
        paths = start.changed_paths(draft.after)
        is_broken = repair_commit.still_held(draft, draft.after) or (
            draft.state.unrepaired and not paths
        )
        next_command = "git agent repair" if is_broken else None
        if is_dry or not paths:
            return RepairResult(None, paths, notes, next_command=next_command)
        lines = [
            *repair_commit.step_trailers(draft, start),
            *(n.trailer(draft.actor) for n in notes),
        ]
        commit = draft.commit_repair("take the steps that a merge left due", [], lines)
        return RepairResult(commit, paths, notes, next_command=next_command)


_MARKER = re.compile(r"([<=|>])\1{6,}(?: .*)?")


class Resolver:
    """One run of `resolve` on a stopped operation.

    What git merged without fault, or a person settled legally, stays as it is.
    """

    def __init__(self, session: Session, stopped: StoppedOperation) -> None:
        self._repo, self._stopped = session.repo, stopped
        project = session.view
        head = project.tip()
        tips = [one for one in (head, *stopped.merged) if self._repo.snapshot(one).is_initialized]
        project.state(tips[0] if tips else head)  # Refuses a project that it cannot read.
        states = [project.auditor.state(tip) for tip in tips]
        self._parents = [state.legal for state in states]
        self._head = self._repo.snapshot(head)
        self._sides = sides_of(project, stopped, head)
        legal = (s.legal for s in states if not s.actual.changed_paths(self._sides.kept))
        kept = next(legal, self._sides.kept)
        self._staged = staged(stopped, self._head)
        self._conflicted = {
            merge_versions.unit_of(p) for p in stopped.conflicts if layout.place_of(p)
        }
        authority = project.auditor.authority_over(tips[0])
        self._draft = Draft(project, session.target, head, states[0], authority, session.actor)
        self._join = RecordJoin(
            self._draft, project.auditor, self._sides, self._parents, kept, self._conflicted
        )

    def run(self, *, is_dry: bool) -> RepairResult:
        draft, stopped, sides = self._draft, self._stopped, self._sides
        if stopped.unfinished:
            return self._finish(stopped.unfinished, is_dry=is_dry)
        self._require_picks_to_survive_renumbering()
        # Git may have joined the lines of a milestone with those of another of the same number.
        misnumbered = {unit for unit in self._join.moved if not self._is_handmade(unit)}
        way_out = f"{stopped.way_back()}, fix this on one of the two branches, and try again"
        notes, moved = self._join.settle(self._staged, self._conflicted | misnumbered, way_out)
        files = self._files_to_stage()
        commit = None
        if files and not is_dry:
            report = check(self._parents, draft.after, Declaration(), draft.authority)
            reword.reword(stopped, report, moved, notes, draft.actor)
            reword.renumber_coming_picks(stopped, draft.after, sides.other, moved)
            stopped.settle(files)
            commit = self._record_overruled_verdicts(notes)
        conflicts = [path for path in stopped.conflicts_left() if path not in files]
        return RepairResult(
            commit, sorted(files), notes if files else [], conflicts, stopped.way_on()
        )

    def _finish(self, journal: ResolveJournal, *, is_dry: bool) -> RepairResult:
        """Do what is left of a run that was killed."""
        stopped, commit = self._stopped, None
        notes = [note for note, _ in resolve_notes.parse(stopped.message())]
        if not is_dry:
            self._require_no_edits(journal.files, (*self._sides, self._staged))
            stopped.finish(journal)
            commit = self._record_overruled_verdicts(notes)
        paths, conflicts = sorted(journal.files), stopped.conflicts_left()
        return RepairResult(commit, paths, notes, conflicts, stopped.way_on())

    def _require_picks_to_survive_renumbering(self) -> None:
        """Refuse to renumber what a later pick names in a gate.

        A signature covers a gate, so the number in one cannot be rewritten.
        """
        moved = list(self._join.moved.values())
        coming = self._stopped.coming_picks() if moved else []
        last = self._repo.snapshot(coming[-1]) if coming else self._sides.other
        if misled := misdirected(self._sides.other, last, moved):
            cause = f"a later commit adds {misled[0].id}, whose milestone would be renumbered"
            raise Refused(cause, f"{self._stopped.way_back()}, and merge instead")

    def _record_overruled_verdicts(self, notes: list[Note]) -> str | None:
        """Commit a note of the verdicts that lost, if the pick is now empty.

        Git drops a pick of which nothing is left, and the verdict would go with it.
        """
        answered = (self._sides.other.decision(note.id) for note in notes)
        if not self._stopped.is_empty() or not any(one and one.has_verdict for one in answered):
            return None
        lines = [note.trailer(self._draft.actor) for note in notes]
        return self._stopped.commit_nothing(
            compose("chore(agent): note a verdict that was set aside", [], lines)
        )

    def _is_handmade(self, unit: str) -> bool:
        return any(
            self._has_own_lines(path, self._staged.text(path) or "", self._sides)
            for path in merge_versions.files_of(unit, self._staged)
        )

    def _files_to_stage(self) -> dict[str, File | None]:
        after, conflicts = self._draft.after, self._stopped.conflicts
        paths = {*self._staged.changed_paths(after), *filter(layout.place_of, conflicts)}
        known = (*self._sides, after)
        for path in filter(merge_versions.is_page, paths - conflicts):
            if self._has_own_lines(path, self._staged.text(path) or "", known):
                paths.remove(path)  # A person settled it.
        files = {path: after.file(path) for path in paths}
        self._require_no_edits(files, (*known, self._staged))
        return files

    def _require_no_edits(self, files: Mapping[str, object], known: Iterable[Snapshot]) -> None:
        top = self._repo.require_work_tree()
        for path in self._draft.target.uncommitted(files.keys()):
            file = top / path
            if file.is_file() and self._has_own_lines(path, as_text(file.read_bytes()), known):
                quoted = shlex.quote(f":/{path}")
                raise Refused(
                    f"{path} has edits of yours, which this would overwrite",
                    f"finish them, then: git add {quoted}; git agent resolve",
                    f"or drop them: git checkout --merge -- {quoted}",
                )

    def _has_own_lines(self, path: str, text: str, known: Iterable[Snapshot]) -> bool:
        files = filter(None, (side.file(path) for side in known))
        texts = (as_text(self._repo.blob_cache.read(file)) for file in files if file.is_regular)
        own = _lines(text).difference(*map(_lines, texts))
        return not all(map(_MARKER.fullmatch, own))


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.replace("\ufeff", "").splitlines()} - {""}
