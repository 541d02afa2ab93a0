"""Find, or add to a draft, the questions that a branch needs answered before it may land."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from git_agent.decisions import approvals, ask, refresh, requests, subjects
from git_agent.decisions.requests import Request
from git_agent.decisions.watch import WaitResult
from git_agent.errors import Refused
from git_agent.history.staleness import is_merged, staleness
from git_agent.missions.progress import unfinished_missions
from git_agent.records import gate_subject
from git_agent.records.decision import Decision
from git_agent.records.derived import created
from git_agent.records.snapshot import Snapshot
from git_agent.rules import pins, weakening
from git_agent.rules.noes import noes_in
from git_agent.rules.tally import Tally
from git_agent.rules.weakening import Weakening, named_by
from git_agent.submit.branches import Destination
from git_agent.text import command, listed
from git_agent.write.draft import Draft

ANSWERABLE_IN_WORDS = ("revision_requested", "answered")
"""After these, a new message is enough to ask about the same code."""


class Overtaken(Refused):
    """The default branch has changed the same files, so a question must wait for a merge."""


@dataclass
class Questions:
    """Each answer is a `WaitResult`, whose outcome is `open` while there is no verdict."""

    draft: Draft
    destination: Destination
    branch: str
    milestone: str | None
    message: str

    def answers(self) -> list[WaitResult]:
        """Return where each question stands. Those not yet asked are added to the draft."""
        if not self.draft.authority.policy.needs_signatures:
            return []
        return [*self._on_the_merge(), *self._on_pinned_files()]

    @cached_property
    def _base(self) -> Snapshot:
        repo = self.draft.repo
        return repo.snapshot(repo.merge_base(self.destination.tip, self.draft.tip or "HEAD"))

    @cached_property
    def _landed(self) -> Snapshot:
        return self.draft.repo.snapshot(self.destination.tip)

    def _on_the_merge(self) -> Iterator[WaitResult]:
        draft, into, landed = self.draft, self.destination, self._landed.tree.file
        changes = self._base.code_changes(draft.repo.snapshot(draft.tip))
        changed = {path: old for path, old, new in changes if new != landed(path)}
        if not (gated := draft.authority.policy.gated(into.ref, list(changed))):
            return
        earlier = self._latest(one for one in self._unlanded() if self._asks_to_merge(one))
        is_current = earlier and not staleness(draft.view.auditor, earlier, draft.tip)
        if earlier and is_current and (answer := self._answer_to(earlier)):
            yield answer
            return
        if both := sorted(path for path in gated if changed[path] != landed(path)):
            cause = f"{into.label} has changed {listed(both)} too, so no approval would fit"
            merge = f"{shlex.join(['git', 'merge', into.label])}, and run the same line again"
            raise Overtaken(cause, merge, f"or let {command('submit', '--land')} merge it")
        earlier = earlier if earlier and (is_current or self._is_own(earlier)) else None
        approved = earlier.id if earlier and earlier.status == "approved" else None
        subject, start = subjects.RequestedSubject("merge", into.name), draft.after
        gate = subjects.gate_for(draft, subject, approved)
        mission, task = (self.milestone or "").partition("/")[0], {"task_id": self.milestone}
        asked = Request(self._prompt, "merge", gate, mission=mission or None, fields=task)
        if not earlier and (copy := ask.lost_from_this_branch(draft, asked)):
            draft.after = start.with_models(copy.decision, *filter(None, [copy.change_set]))
            yield _standing(copy.decision)
        else:
            yield self._ask(asked, earlier)

    def _on_pinned_files(self) -> Iterator[WaitResult]:
        here, base = self.draft.after, self._base
        spent = (one for one in self._unlanded() if here.is_used(one.id))
        allowed = [change for one in spent for change in named_by(one.gate)]
        for old in unfinished_missions(base):
            mission = here.mission(old.id)
            if old.status == "draft" or not mission or mission.status in ("canceled", "superseded"):
                continue
            changes = (change for change, _, _ in pins.changes(base, here, mission))
            if lacking := [change for change in changes if change not in allowed]:
                yield self._on_pins_of(mission.id, lacking)

    def _on_pins_of(self, mission: str, changes: list[Weakening]) -> WaitResult:
        gate = weakening.gate_for(changes)
        same = self._latest(self.draft.after.decisions_about(gate))
        if same and (answer := self._answer_to(same)):
            return answer
        earlier = self._latest(
            one
            for one in self._unlanded()
            if one.mission_id == mission and self._is_own(one)
            if (named := named_by(one.gate)) and all(change.files for change in named)
        )
        prompt = "\n".join([f"Change the contract of {mission}?", *map(str, changes), self.message])
        fields = {"task_id": self.milestone}
        asked = Request(prompt.strip(), "risk", gate, mission=mission, fields=fields)
        return self._ask(asked, same or earlier)

    @property
    def _prompt(self) -> str:
        record = self.draft.after.locate(self.milestone)[1] if self.milestone else None
        work = "the new commits" if self.branch == self.destination.name else self.branch
        what = f"{self.milestone} ({getattr(record, 'title', '')})" if record else work
        return f"Merge {what} into {self.destination.name}?\n{self.message}".strip()

    def _unlanded(self) -> Iterator[Decision]:
        changed = self._landed.changed_paths(self.draft.after)
        found = self.draft.after.load_all(Decision, changed)
        return (one for one in found if not self._landed.is_used(one.id))

    def _asks_to_merge(self, one: Decision) -> bool:
        draft = self.draft
        if one.gate.action != "merge" or gate_subject.ref_of(one.gate) != self.destination.ref:
            return False
        return not is_merged(draft.repo, one, draft.after, draft.authority, draft.tip or "HEAD")

    def _is_own(self, one: Decision) -> bool:
        """Return whether a question is this work's, and not that of a branch below this one."""
        if self.milestone and one.task_id:
            return one.task_id == self.milestone
        copies = self.draft.view.board.questions(one.id)
        return not copies or any(copy.branch == self.branch for copy in copies)

    def _latest(self, decisions: Iterable[Decision]) -> Decision | None:
        standing = (one for one in decisions if self._state(one) not in ("canceled", "superseded"))
        return max(standing, key=created, default=None)

    def _state(self, decision: Decision) -> str:
        return Tally(decision, self.draft.after, self.draft.authority.policy).state

    def _answer_to(self, decision: Decision) -> WaitResult | None:
        """Return where a question about the present code stands, or None to ask it again."""
        state = self._state(decision)
        if state in ANSWERABLE_IN_WORDS and self.message not in decision.prompt:
            return None
        if state == "answered":
            told = f"{decision.resolved_by} answered {decision.id}: {decision.rationale}"
            return WaitResult(state, told, decision)
        if decision.status != "approved":
            return _standing(decision)
        status = approvals.status_in(self.draft, decision)
        if not (why := status.why_not()):
            return _standing(decision)
        if {one.kind for one in status.objections} <= {"expired", "used", "quorum", "not-entitled"}:
            return None
        return WaitResult("invalid", why, decision, objections=status.objections)

    def _ask(self, asked: Request, earlier: Decision | None) -> WaitResult:
        draft = self.draft
        if earlier and earlier.is_unsettled:
            prompt = asked.prompt if self.message or asked.type != "merge" else earlier.prompt
            decision = refresh.point_at(draft, earlier.evolve(prompt=prompt), asked.gate)
        else:
            decision = requests.ask(draft, asked)
        return self._refusal_of_the_same(decision) or _standing(decision)

    def _refusal_of_the_same(self, decision: Decision) -> WaitResult | None:
        """Return the no that exactly this has had already, whichever branch asked."""
        draft = self.draft
        noes = noes_in(draft.after, draft.authority)
        subject = noes.subject_of(decision.gate)
        for no in noes.to_show(decision):
            verdict, blobs = no.statement.verdict, draft.repo.blob_cache
            is_same = subject.includes(no.subject, blobs) and no.subject.includes(subject, blobs)
            if is_same and verdict in ("reject", "revoke") and not noes.is_lifted(no):
                known = (copy.decision for copy in draft.view.board.questions(no.decision_id))
                refused = draft.after.decision(no.decision_id) or next(known, decision)
                outcome = "rejected" if verdict == "reject" else "invalid"
                return WaitResult(outcome, str(no), refused)
            if no.decision_id != decision.id:
                draft.notices.append(f"the approver is shown an earlier no: {no}")
        return None


def _standing(decision: Decision) -> WaitResult:
    return WaitResult(decision.status, f"{decision.id} is {decision.status}", decision)
