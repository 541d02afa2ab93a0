"""Find the warnings and notices of a review. None of them stops the merge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from git_agent.history.staleness import staleness
from git_agent.records import gate_subject, layout
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use
from git_agent.review.file_decisions import DecisionsAtCommit, PathIndex, path_named_by
from git_agent.rules.change import Move
from git_agent.rules.finding import Finding
from git_agent.rules.mission import owing_evidence
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.weakening import named_by
from git_agent.text import clip, command, counted

MERGE_CONFLICT = Rule(
    "merge-conflict", Scope.GATE, "A change under review merges into its base without a conflict."
)
AGED_EVIDENCE = Rule(
    "aged-evidence", Scope.ADVICE, "The code has changed since a passed milestone was tried on it."
)
PROPOSAL_EDITED = Rule(
    "proposal-edited", Scope.ADVICE, "A proposal is no longer the file that was approved."
)
PROPOSAL_DISMISSED = Rule(
    "proposal-dismissed", Scope.ADVICE, "A file changes whose proposal was rejected or superseded."
)
AUTHORISED_CHANGE = Rule("authorised-change", Scope.ADVICE, "A decision authorises this change.")
STANDING_DECISION = Rule(
    "standing-decision", Scope.ADVICE, "An approved decision is about a file that changes."
)


@dataclass(frozen=True)
class Advisor:
    before: Snapshot
    merged: DecisionsAtCommit
    head: Snapshot
    moves: Sequence[Move[Any]]

    def advice(self, approvals: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
        """Yield all advice. `approvals` maps each decision that opens the gate to its paths."""
        yield from self._aged_evidence()
        yield from self._proposals()
        yield from self._authorisations(approvals)
        yield from self._standing_decisions()

    @property
    def _after(self) -> Snapshot:
        return self.merged.snapshot

    @cached_property
    def _touched(self) -> dict[str, None]:
        return dict.fromkeys(change.path for change in self.before.code_changes(self._after))

    @cached_property
    def _moved(self) -> set[str]:
        return {move.id for move in self.moves}

    @cached_property
    def _decisions(self) -> list[Decision]:
        return sorted(self._after.all(Decision), key=lambda one: one.created_at)

    def _aged_evidence(self) -> Iterator[Finding]:
        """Warn of evidence for other code, if this change reports it or first outdates it."""
        for mission in self._after.all(Mission):
            is_over = mission.is_over
            for milestone_id in owing_evidence(self._after, mission):
                id = qualified(mission.id, milestone_id)
                if (is_over and id not in self._moved) or not (milestone_id or is_over):
                    continue
                evidence = self._after.evidence(mission.id, milestone_id)
                section = self._after.contract(mission.id).section(milestone_id)
                aged = [
                    result.assertion_id
                    for result in filter(None, map(evidence.latest, section.blocking))
                    if result.code not in (self.head.code_digest, self._after.code_digest)
                    and (id in self._moved or result.code == self.before.code_digest)
                ]
                if aged:
                    cause = f"the code has changed since {id} passed {', '.join(aged)}"
                    # Not `validate`: the reader may hold a key, and the commands are the branch's.
                    fix = command("show", id)
                    yield Finding(AGED_EVIDENCE, layout.mission(mission.id), cause, fix, id)

    def _proposals(self) -> Iterator[Finding]:
        by_path = defaultdict(list)
        for decision in self._decisions:
            if (subject := path_named_by(decision)).is_document:
                by_path[subject.path].append(decision)
        for path, decisions in by_path.items():
            if path in self._touched or not self._moved.isdisjoint(one.id for one in decisions):
                yield from self._proposal(path, decisions)

    def _proposal(self, path: str, decisions: list[Decision]) -> Iterator[Finding]:
        """Warn of an edited or dismissed proposal, unless it is approved as it is now."""
        if any(self.merged.lapse(one) is None for one in decisions):
            return
        is_asked_again = any(one.status == "open" for one in decisions)
        for decision in decisions:
            id, question = decision.id, _quoted(decision)
            if decision.status == "approved":
                if stale := staleness(self.merged.auditor, decision, self.merged.tip):
                    cause = f"{path} is not as {id} approved it: {question}"
                    yield Finding(PROPOSAL_EDITED, path, cause, stale.fix, id)
            elif decision.status in ("rejected", "superseded") and path in self._touched:
                successor = self.merged.successor(decision)
                if successor in decisions and is_asked_again:
                    continue
                fate = f"superseded by {successor.id}" if successor else decision.status
                cause = f"{path} changes, and its proposal {id} was {fate}: {question}"
                fix = command("show", successor.id if successor else id)
                yield Finding(PROPOSAL_DISMISSED, path, cause, fix, id)

    def _authorisations(self, approvals: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
        for id, paths in approvals.items():
            shown = [path for path in paths if path in self._touched] or list(paths)
            if shown and (decision := self._after.decision(id)):
                yield _authorised(decision, shown[0], f"the change to {_listed(shown)}")
        for path in self.before.changed_paths(self._after):
            use = None if self.before.file(path) else self._after.load(Use, path)
            if use and (decision := self._after.decision(use.decision_id)):
                if gate_subject.policy_digests(decision.gate):
                    yield _authorised(decision, layout.POLICY, "the change to the policy")
                else:
                    resource = clip(decision.gate.resource_ref, 120)
                    what = "the change to the contract" if named_by(decision.gate) else resource
                    yield _authorised(decision, layout.decision(decision.id), what)

    def _standing_decisions(self) -> Iterator[Finding]:
        touched = PathIndex(self._touched)
        for decision in self._decisions:
            if decision.status != "approved" or gate_subject.ref_of(decision.gate):
                continue
            paths = path_named_by(decision).among(touched)
            if paths and self.merged.lapse(decision) is None:
                cause = f"{decision.id} stands for {_listed(paths)}: {_answered(decision)}"
                yield Finding(STANDING_DECISION, paths[0], cause, "", decision.id)


def _authorised(decision: Decision, path: str, what: str) -> Finding:
    cause = f"{decision.id} authorises {what}: {_answered(decision)}"
    return Finding(AUTHORISED_CHANGE, path, cause, "", decision.id)


def _quoted(decision: Decision) -> str:
    return f'"{clip(decision.prompt.strip(), 300)}"'


def _answered(decision: Decision) -> str:
    option = decision.selected_option or "approve"
    choice = "" if option == "approve" else f" as {clip(option, 80)}"
    return f"{_quoted(decision)} was approved{choice} by {decision.resolved_by}"


def _listed(paths: Sequence[str]) -> str:
    return f"{paths[0]} and {counted(len(paths) - 1, 'other file')}" if paths[1:] else paths[0]
