"""Keep a mission's bar: the contract, milestones and evidence that it must meet.

Once the mission is past draft on the old tip, lowering its bar needs an approval. This compares two
trees, so no shape of history between them excuses anything.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from git_agent.records import gate_subject, layout
from git_agent.records.contract import Assertion, Section
from git_agent.records.decision import Decision, Gate
from git_agent.records.evidence import Code, Result
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.rules import pins
from git_agent.rules.attestation import is_reviewed
from git_agent.rules.change import Change
from git_agent.rules.contract import command_for
from git_agent.rules.finding import Finding
from git_agent.rules.milestone import proof
from git_agent.rules.mission import lack_of_evidence
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import newly_used, spending_objection, step_objection
from git_agent.rules.weakening import Weakening, by_subject, is_covered, named_by, weakenings
from git_agent.text import command, listed

BAR_LOWERED = Rule(
    "bar-lowered",
    Scope.GATE,
    "A mission that is past draft is weakened, waived, canceled or superseded only with a valid "
    "approval, whose use lands with it.",
)
BAR_UNMET = Rule(
    "bar-unmet",
    Scope.GATE,
    "A pass or a completion meets the bar as approved. A pass has reviews of the code that lands, "
    "and a completion has command results for that code.",
)
PINNED_FILE = Rule(
    "pinned-file",
    Scope.GATE,
    "A file that a blocking assertion is judged by changes only with an approval of that change.",
)

_UNDO = "if the completion is committed, drop that commit"
_ENDINGS = {"canceled": "cancel", "superseded": "supersede"}


def check(change: Change, now: datetime) -> Iterator[Finding]:
    """Yield a finding for each way in which the new tip lowers a bar without an approval."""
    if not change.authority.policy.needs_signatures:
        return
    approvals = _Approvals(replace(change, now=now))
    missions = f"{layout.ROOT}/missions/"
    touched = {path.split("/")[2] for path in change.paths if path.startswith(missions)}
    has_import = any(path.startswith(f"{layout.ROOT}/imports/") for path in change.paths)
    for old in change.before.all(Mission):
        if old.status == "draft":
            continue
        new = change.after.mission(old.id)
        if new is None or new.status == "draft":
            cause = f"{old.id} is {old.status}, so it cannot be removed or made a draft again"
            fix = f"take {layout.mission_folder(old.id)} from the default branch"
            yield Finding(BAR_LOWERED, layout.mission(old.id), cause, fix, old.id)
        else:
            yield from _Bar(change, approvals, old, new, has_import or old.id in touched).findings()


@dataclass(frozen=True, eq=False)
class _Approvals:
    """The approvals that a change spends."""

    change: Change

    @cached_property
    def _objections(self) -> list[tuple[Decision, str | None]]:
        return [(one, spending_objection(self.change, one)) for one in newly_used(self.change)]

    @cached_property
    def _weakenings(self) -> dict[str, list[Weakening]]:
        valid = (decision for decision, why in self._objections if not why)
        return by_subject(one for decision in valid for one in named_by(decision.gate))

    def opens(self, gate: Gate) -> bool:
        return any(decision.gate == gate and not why for decision, why in self._objections)

    def covers(self, weakening: Weakening) -> bool:
        return is_covered(weakening, self._weakenings.get(weakening.of, ()))

    def lack(self, wanted: Gate | Weakening, words: list[str]) -> tuple[str, str]:
        """Return why no approval counts, and the way out. `words` are the step's command."""
        why, fix = "nobody has asked for one", command(*words, "--request")
        for one in self.change.after.all(Decision):
            if one.gate != wanted and wanted not in named_by(one.gate):
                continue
            if one.status == "open":
                approve = command("approve", one.id)
                return f"{one.id} is open", f"an approver runs: {approve}"
            why = spending_objection(self.change, one) or why
            if not (step_objection(self.change, one) or self.change.after.is_used(one.id)):
                return why, f"undo any edit of the records by hand, and run: {command(*words)}"
        return why, fix


@dataclass(frozen=True, eq=False)
class _Bar:
    """Compares one mission on the old tip with the same mission on the new one."""

    change: Change
    approvals: _Approvals
    old: Mission
    new: Mission
    is_touched: bool
    """Whether the change has a file of this mission, or an import."""

    def findings(self) -> Iterator[Finding]:
        old, new = self.old, self.new
        if new.status != old.status and (verb := _ENDINGS.get(new.status)):
            gate = gate_subject.ending(verb, new.id)
            if not self.approvals.opens(gate):
                yield self._unapproved(f"{verb} {new.id}", gate, ["mission", verb, new.id], new.id)
        if not new.is_over or (new.status == "completed" and old.status != "completed"):
            yield from self._pinned_files()
        if not self.is_touched:
            return
        yield from self._contract()
        for earlier in old.milestones:
            if milestone := new.by_id.get(earlier.id):
                yield from self._milestone(earlier, milestone)
        if new.status == "completed" and old.status != "completed":
            yield from self._completion()

    def _contract(self) -> Iterator[Finding]:
        for one in weakenings(self.change.before, self.change.after, self.new):
            if not self.approvals.covers(one):
                words = command_for(self.change, self.new, one)
                yield self._unapproved(str(one), one, words, one.of.split()[0])

    def _pinned_files(self) -> Iterator[Finding]:
        for one, milestone_id, assertion in pins.changes(
            self.change.before, self.change.after, self.new
        ):
            if one.path and not self.approvals.covers(one):
                id = qualified(self.new.id, milestone_id)
                words = ["contract", "edit", id, assertion.id, "--pin", one.path]
                why, fix = self.approvals.lack(one, words)
                cause = (
                    f"{assertion.id} of {id} is judged by {one.path}, "
                    f"so changing that file needs an approved decision, and {why}"
                )
                yield Finding(PINNED_FILE, one.path, cause, fix, id, line=1)

    def _milestone(self, old: Milestone, new: Milestone) -> Iterator[Finding]:
        id = qualified(self.new.id, new.id)
        before, after = self.change.before, self.change.after
        is_newly_listed = after.imported.get(id) not in (None, before.imported.get(id))
        if is_newly_listed and not self._is_adopted(id):
            cause = f"{id} is recorded here already, so it cannot be imported"
            yield self._finding(BAR_LOWERED, id, cause, "drop the commit that imports it")
        if (new.status, new.reopened) == (old.status, old.reopened):
            return
        if new.status == "waived":
            gate = gate_subject.waiver(id)
            is_optional = self._sections(new.id)[0].optional or self.approvals.covers(
                Weakening("make optional", id)
            )
            if not is_optional and not self.approvals.opens(gate):
                yield self._unapproved(f"waive {id}", gate, ["milestone", "waive", id], id)
            return
        # One that was done on the old tip may have been reopened after this one started.
        owed = self.old.unmet_dependencies(old)
        unmet = [one for one in self.new.unmet_dependencies(new) if one in owed]
        unmet = [one for one in unmet if not self._passed_before_reopening(one)]
        if unmet and old.status == "planned":
            cause = f"{id} is {new.status}, though it waits for {listed(unmet)}"
            fix = f"finish {qualified(self.new.id, unmet[0])} first"
            yield self._finding(BAR_UNMET, id, cause, fix)
        if new.status == "passed":
            for versions in self._owed(new.id):
                result = proof(self.change, self.new.id, new.id, *reversed(versions))
                yield from self._evidence(new.id, versions, result, "pass")

    def _passed_before_reopening(self, milestone_id: str) -> bool:
        """Return whether this update reopens a milestone, and holds what it had passed on."""
        old, new = self.old.by_id.get(milestone_id), self.new.by_id.get(milestone_id)
        if not old or not new or new.reopened <= old.reopened:
            return False
        results = self.change.after.all_evidence(self.new.id, milestone_id).of_round(old.reopened)
        policy = self.change.authority.policy
        return all(
            any(
                one.passed and (not owed.reviewed or is_reviewed(policy, self.new, old.id, one))
                for one in results.results_for(owed)
            )
            for owed, _ in self._owed(milestone_id)
        )

    def _is_adopted(self, id: str) -> bool:
        """Return whether an approver signed the import that lists a record from before `init`."""
        return any(
            self.approvals.opens(gate_subject.import_of(manifest.digest))
            for _, manifest in self.change.added(ImportManifest)
            if any(entry.id == id for entry in manifest.records)
        )

    def _completion(self) -> Iterator[Finding]:
        after, mission = self.change.after, self.new
        owing: list[str | None] = [None]
        for one in mission.milestones:
            id = qualified(mission.id, one.id)
            imported = None if one.reopened else self.change.before.imported.get(id)
            if not one.is_done:
                cause = f"{mission.id} cannot complete: {one.id} is {one.status}"
                yield self._finding(BAR_UNMET, mission.id, cause, self._complete_again)
            elif one.status == "passed" and not (imported and imported.status == "passed"):
                owing.append(one.id)
        for milestone_id in owing:
            for versions in self._owed(milestone_id):
                result = after.evidence(mission.id, milestone_id).latest(versions[1])
                yield from self._evidence(milestone_id, versions, result, "complete")

    def _evidence(
        self,
        milestone_id: str | None,
        versions: tuple[Assertion, Assertion],
        result: Result | None,
        verb: str,
    ) -> Iterator[Finding]:
        """Yield a finding unless the result lets a milestone pass, or the mission complete."""
        id, assertion = qualified(self.new.id, milestone_id), versions[1]
        needs_review = all(one.reviewed for one in versions)
        # A milestone is reviewed once, for its pass. Commands run again for the completion.
        if verb == "pass":
            needs_this_code = needs_review
        else:
            needs_this_code = bool(assertion.command) or (needs_review and milestone_id is None)
        cause, fix = lack_of_evidence(id, assertion, result)
        policy = self.change.authority.policy
        if result and result.passed:
            if needs_review and not is_reviewed(policy, self.new, milestone_id, result):
                cause = f"{assertion.id} ({assertion.text}) has no approver's signed attestation"
            elif needs_review and self._is_too_late(milestone_id, result):
                cause = f"{assertion.id} was reviewed by {result.by}, who is no longer an approver"
            elif needs_this_code and not result.is_for(self._code):
                how = "reviewed" if needs_review else "run"
                cause = f"{assertion.id} ({assertion.text}) was {how} on other code"
            else:
                return
        if needs_review:
            fix = f"on the final code, an approver runs: {fix}"
        if self.new.status == "completed":
            fix = f"{_UNDO}; then {fix}" if needs_review else self._complete_again
        if verb == "pass":
            yield self._finding(BAR_UNMET, id, f"{id} cannot pass: {cause}", fix)
        else:
            cause = f"{self.new.id} cannot complete: in {id}, {cause}"
            yield self._finding(BAR_UNMET, self.new.id, cause, fix)

    def _is_too_late(self, milestone_id: str | None, review: Result) -> bool:
        """Return whether a review would take effect only after its approver's last day."""
        old = self.old.by_id.get(milestone_id or "")
        has_counted = old is not None and (old.status, old.reopened) == ("passed", review.reopened)
        return self.change.authority.has_lapsed(review.by) and not has_counted

    @cached_property
    def _code(self) -> Code:
        before, after = self.change.before, self.change.after
        return Code(after.code_digest, before.change_digest(after))

    @property
    def _complete_again(self) -> str:
        again = command("mission", "complete", self.new.id)
        return f"{_UNDO}; then, on the final code: {again}"

    def _sections(self, milestone_id: str | None) -> list[Section]:
        sides = self.change.before, self.change.after
        return [side.contract(self.new.id).section(milestone_id) for side in sides]

    def _owed(self, milestone_id: str | None) -> list[tuple[Assertion, Assertion]]:
        """Return both versions of each assertion that blocks on both tips.

        Whatever else the old tip demands is a weakening, and has a finding or an approval.
        """
        old, new = self._sections(milestone_id)
        kept = {one.id: one for one in new.blocking}
        return [(one, kept[one.id]) for one in old.blocking if one.id in kept]

    def _unapproved(
        self, what: str, wanted: Gate | Weakening, words: list[str], id: str
    ) -> Finding:
        why, fix = self.approvals.lack(wanted, words)
        state = f"{self.old.id} is {self.old.status}"
        cause = f"{state}, so this needs an approved decision: {what} ({why})"
        return self._finding(BAR_LOWERED, id, cause, fix)

    def _finding(self, rule: Rule, id: str, cause: str, fix: str) -> Finding:
        return Finding(rule, layout.mission(self.new.id), cause, fix, id)
