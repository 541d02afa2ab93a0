"""Check legality: whether a commit's records follow from its parents' by legal steps.

Every command, hook and review calls `check`. It has no clock and judges stored history too.
authority.py has the checks that run only when a ref moves.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from git_agent.records.lifecycle import Step
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules import merges, message
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.files import RECORD_DELETED
from git_agent.rules.finding import Finding, located
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.message import FALSE_TRAILER, by_record, steps_of
from git_agent.rules.redaction import after_redactions
from git_agent.rules.rule import Scope
from git_agent.rules.tally import NOT_ENTITLED
from git_agent.rules.transitions import ILLEGAL_STEP, RECORD_FROZEN
from git_agent.rules.votes import APPROVAL_USE

_GOING_BACK = (ILLEGAL_STEP, RECORD_FROZEN, RECORD_DELETED)


class Report(NamedTuple):
    """What the checker found in one commit, and the steps that the commit takes."""

    findings: list[Finding]
    changes: Sequence[Change]
    """One for each parent."""
    declared: Declaration

    @property
    def moves(self) -> list[Move[Any]]:
        """The records that this commit itself moved. A merge does not repeat its parents' moves."""
        first, *others = self.changes
        if not others:
            return first.moves
        theirs = [{move.id: move for move in other.moves} for other in others]
        ways = ([move, *(side.get(move.id) for side in theirs)] for move in first.moves)
        return [
            min(filter(None, moves), key=_length)
            for moves in ways
            if all(move and move.is_step for move in moves)
        ]

    def steps(self, actor: str) -> list[Step]:
        """Return the steps taken, crediting `actor` where no trailer or record names anyone."""
        claims = by_record(self.declared.steps)
        return [s for move in self.moves for s in steps_of(move, claims.get(move.id, ()), actor)]

    def skipped_steps(self) -> list[Finding]:
        first = self.changes[0]
        return located(message.skipped_steps(first, self.steps("")), first.after)


def check(
    parents: Sequence[Snapshot], after: Snapshot, declared: Declaration, authority: GoverningPolicy
) -> Report:
    """Judge one commit, or any run of commits taken as one. A root has one empty parent."""
    # History must be legal in a clone that has no board.
    parents, after = [parent.stored for parent in parents], after.stored
    authority = authority.without_board
    if len(parents) > 1:
        parents = [merges.aligned(parent, after) for parent in parents]
    changes = [
        after_redactions(
            Change(parent, after, authority, (*parents[:index], *parents[index + 1 :]))
        )
        for index, parent in enumerate(parents)
    ]
    findings = [
        replace(finding, parent=index)
        for index, change in enumerate(changes)
        for finding in _against_one_parent(change)
    ]
    at_fault = {finding.path for finding in findings}
    findings += (
        finding
        for finding in message.check_message(changes[0], declared)
        if finding.rule is not FALSE_TRAILER or not _is_broken(after, finding, at_fault)
    )
    return Report(located(dict.fromkeys(findings), after), changes, declared)


def _against_one_parent(change: Change) -> Iterator[Finding]:
    if not change.paths:
        return
    found = list(LEGALITY.run(change))
    found = [one for one in found if _is_owed(one, change) or not merges.is_excused(one, change)]
    if any(one.rule in _GOING_BACK for one in found):
        void = set(_void_steps(change))
        found = [f for f in found if f.rule not in _GOING_BACK or (f.path, f.record) not in void]
    # Once a step is illegal, what its target state lacks is beside the point.
    backward = {finding.record for finding in found if finding.rule is ILLEGAL_STEP}
    for finding in found:
        is_moot = finding.record in backward and finding.rule.scope is Scope.STATE
        if not is_moot:
            yield finding


def _is_owed(finding: Finding, change: Change) -> bool:
    """Return whether a merge must bring a signature that one of its sides did not need.

    A branch forked before the policy had an approver still needs signatures when merged.
    """
    if not finding.rule.needs_signature or not _has_approvers(change.before):
        return False
    return not all(map(_has_approvers, change.other_parents))


def _void_steps(change: Change) -> Iterator[tuple[str, str]]:
    """Yield the path and id of each step of one parent that the other's policy does not accept.

    They looked legal on their own branch, and a merge must be free to leave them out.
    """
    for other in filter(_has_approvers, change.other_parents):
        brought = Change(other, change.before, replace(change.authority, trunk=other))
        for finding in _against_one_parent(brought):
            if finding.rule.needs_signature or finding.rule in (NOT_ENTITLED, APPROVAL_USE):
                yield finding.path, finding.record


def _has_approvers(snapshot: Snapshot) -> bool:
    return bool(snapshot.policy and snapshot.policy.needs_signatures)


def _length(move: Move[Any]) -> float:
    return len(move.route) if move.route else math.inf


def _is_broken(after: Snapshot, finding: Finding, at_fault: set[str]) -> bool:
    """Return whether the finding's record is unreadable, so its trailer cannot be judged."""
    return finding.path in at_fault and after.problem(finding.path) is not None
