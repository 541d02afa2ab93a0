"""Merge two sides' records into one legal state, and take the steps that become due."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from git_agent.history import merge_versions
from git_agent.history.auditor import Auditor
from git_agent.history.merge_fields import Sides
from git_agent.history.merge_solver import MergeSolver, differing_units
from git_agent.merge.due_steps import ask_again, catch_up, disarm, misdirected
from git_agent.records.renumbering import Renumbering
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules.authority import check_commit
from git_agent.rules.change import Change
from git_agent.rules.checker import check
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.kept_noes import NO_DROPPED
from git_agent.rules.rule import Scope
from git_agent.write.draft import Draft


class RecordJoin:
    """A merge of two sides' records. The result is left in `draft.after`."""

    def __init__(
        self,
        draft: Draft,
        auditor: Auditor,
        sides: Sides,
        parents: Sequence[Snapshot],
        kept: Snapshot,
        conflicted: Iterable[str] = (),
    ) -> None:
        """Take `parents` and `kept`, the default branch's side, without their illegal changes."""
        self._draft, self._sides, self._parents, self._kept = draft, sides, parents, kept
        self._auditor = auditor
        self._units = differing_units(sides).union(conflicted)
        self._steps: list[Note] = []
        draft.before = sides.kept
        renumberings = {unit: merge_versions.renumbering_of(unit, sides) for unit in self._units}
        self.moved = {unit: ids for unit, ids in renumberings.items() if ids}

    def settle(
        self, start: Snapshot, to_join: Iterable[str], way_out: str
    ) -> tuple[list[Note], list[Renumbering]]:
        """Merge the records, and return notes on what was done and the numbers that changed."""
        solver = MergeSolver(self._draft.repo, self._sides, start, self._parents)
        solver.join(sorted(to_join))
        if findings := solver.settle(self._judge):
            raise Illegal("no result is legal, so nothing was changed", findings, way_out)
        stepped = {note.id for note in self._steps}
        notes = [note for note in solver.notes if note.id not in stepped] + self._steps
        return notes, [ids for unit, ids in self.moved.items() if unit in solver.chosen]

    def _judge(self, candidate: Snapshot) -> list[Finding]:
        """Return the findings in the records on which the two sides differ."""
        draft, (_, kept, other) = self._draft, self._sides
        draft.after = candidate
        self._steps = [*ask_again(draft, self._sides, self._units), *catch_up(draft)]
        self._steps += disarm(draft, misdirected(kept, other, list(self.moved.values())))
        findings = self._findings(self._parents)
        if len(self._parents) > 1:
            # The default branch will also judge the result from its own tip, with no excuses.
            findings += (f for f in self._findings([self._kept]) if f.rule.scope is not Scope.STEP)
        elif draft.tip:
            is_backport = self._auditor.is_backport
            findings = [f for f in findings if not is_backport(f, [draft.tip], draft.after)]
        return [
            replace(one, line=0)
            for one in (*findings, *self._noes_set_aside())
            if merge_versions.unit_of(one.path) in self._units
        ]

    def _noes_set_aside(self) -> list[Finding]:
        """Return what the default branch would refuse for good: the loss of a signed no.

        A stop and an unmet bar pass with time or with work, so they hold up no merge.
        """
        draft = self._draft
        change = Change(self._kept, draft.after, draft.authority.without_board)
        findings = check_commit(change, draft.moment)
        return [one for one in findings if one.rule is NO_DROPPED]

    def _findings(self, parents: Sequence[Snapshot]) -> list[Finding]:
        return check(parents, self._draft.after, Declaration(), self._draft.authority).findings
