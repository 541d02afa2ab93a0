"""The one checker that every entry point calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from git_agent.records.lifecycle import Step
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules import (
    attestation,
    catalog,
    contract,
    decision,
    files,
    imports,
    merges,
    message,
    milestone,
    mission,
    policy,
    transitions,
    votes,
    waitpoint,
)
from git_agent.rules.authority import Authority
from git_agent.rules.change import Change
from git_agent.rules.finding import Finding
from git_agent.rules.lines import Lines
from git_agent.rules.move import Move
from git_agent.rules.steps import by_record, steps_of

_RULES = (
    files.check,
    transitions.check,
    policy.check,
    decision.check,
    votes.check,
    waitpoint.check,
    mission.check,
    milestone.check,
    attestation.check,
    contract.check,
    imports.check,
)


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    changes: Sequence[Change]
    """One for each parent."""
    declared: Declaration

    @property
    def moves(self) -> list[Move[Any]]:
        """What this commit did itself. A merge does not repeat the steps of its parents."""
        first, *others = self.changes
        moves = first.moves
        for other in others:
            stepped = {move.id for move in other.moves if move.source != move.target}
            moves = [move for move in moves if move.source != move.target and move.id in stepped]
        return moves

    def steps(self, actor: str) -> list[Step]:
        """`actor` is credited where neither a trailer nor the record names anyone."""
        claims = by_record(self.declared.steps)
        return [s for move in self.moves for s in steps_of(move, claims.get(move.id, ()), actor)]

    def skipped_steps(self) -> list[Finding]:
        first = self.changes[0]
        return _located(message.skipped_steps(first, self.steps("")), first.after)


def check(
    parents: Sequence[Snapshot], after: Snapshot, declared: Declaration, authority: Authority
) -> Report:
    """Judge one commit, or any run of commits taken as one. A root has one empty parent."""
    if len(parents) > 1:
        parents = [merges.aligned(parent, after) for parent in parents]
    changes = [
        Change(parent, after, authority, (*parents[:index], *parents[index + 1 :]))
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
        for finding in message.check(changes[0], declared)
        if finding.rule is not catalog.FALSE_TRAILER or not _is_broken(after, finding, at_fault)
    )
    return Report(_located(dict.fromkeys(findings), after), changes, declared)


def _against_one_parent(change: Change) -> Iterator[Finding]:
    if not change.paths:
        return
    found = [finding for rule in _RULES for finding in rule(change)]
    found = [finding for finding in found if not merges.is_excused(finding, change)]
    # Once a step is illegal, what its target state lacks is beside the point.
    backward = {finding.record for finding in found if finding.rule is catalog.ILLEGAL_STEP}
    for finding in found:
        is_moot = finding.record in backward and finding.rule.scope is catalog.Scope.STATE
        if not is_moot:
            yield finding


def _is_broken(after: Snapshot, finding: Finding, at_fault: set[str]) -> bool:
    """A record that cannot be read says nothing about its trailer."""
    return finding.path in at_fault and after.problem(finding.path) is not None


def _located(findings: Iterable[Finding], after: Snapshot) -> list[Finding]:
    lines = Lines(after)
    return [one if one.line else replace(one, line=lines.of(one)) for one in findings]
