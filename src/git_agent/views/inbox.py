"""Find the questions that wait for a person, on the board or on any branch."""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from git_agent.board.entries import Comment, QuestionCopy
from git_agent.decisions.locating import KINDS, QuestionVersion, are_ambiguous, current, pinned
from git_agent.decisions.questions import (
    advancement,
    current_waitpoints,
    is_a_decision,
    open_decisions,
)
from git_agent.git.commits import Commit, commit_ids
from git_agent.git.repository import Repository
from git_agent.git.tips import Tip, TipDiff, diffs_from, tips
from git_agent.history.decision_view import DecisionView, has_versions
from git_agent.history.project import ProjectView
from git_agent.records import layout
from git_agent.records.decision import VERDICT_OF, Decision
from git_agent.records.evidence import Code
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.tally import Tally, change_set_of
from git_agent.text import command, same_name
from git_agent.views.attestations import WantedAttestation, attestations
from git_agent.views.status import OpenQuestion

if TYPE_CHECKING:
    from git_agent.history.staleness import Stale


class InboxItem(NamedTuple):
    question: OpenQuestion
    tips: list[Tip]
    """Where it is open, with the place to answer it first."""
    excuse: str | None
    """Why this person may not, or need not, answer it."""
    name: str
    """Its id, with a key if another question has that id too."""
    is_signed: bool
    comments: list[Comment]

    @property
    def since(self) -> str:
        return self.question.standing.decision.created_at

    @property
    def commands(self) -> dict[str, str]:
        decision, tip = self.question.standing.decision, self.tips[0]
        choice = ["--option", "OPTION"] if len(decision.approvable_options) != 1 else []
        if not self.is_signed and (tip.kind in ("detached", "request") or self.name != decision.id):
            approve = _command_at(tip, "approve", decision.id, *choice)
            reject = _command_at(tip, "reject", decision.id)
        else:
            approve, reject = command("approve", self.name, *choice), command("reject", self.name)
        is_on_board = any(one.kind == "board" for one in self.tips)
        if self.is_signed and (is_on_board or tip.kind == "request"):
            revise = command("decision", "revise", self.name, *([] if is_on_board else ["--push"]))
        else:
            revise = _command_at(tip, "revise", decision.id)
        return {"approve": approve, "reject": reject, "revise": revise}

    def as_json(self) -> dict[str, object]:
        stale = self.question.standing.stale
        return {
            "kind": "decision",
            **self.question.as_json(),
            "id": self.name,
            "stale": stale.as_json() if stale else None,
            "branch": self.tips[0].branch,
            "refs": [tip.label for tip in self.tips],
            "commands": self.commands,
            "comments": [one.as_shown() for one in self.comments],
            "not_for_you": self.excuse,
        }


def _command_at(tip: Tip, *words: str) -> str:
    """Return the command that commits a verdict where the question is."""
    answer = ("decision", *words)
    if tip.kind == "board":
        return command(*answer, "--branch", tip.branch or "BRANCH", "--push")
    if tip.kind == "detached":
        return shlex.join(["git", "-C", tip.label, "agent", *answer])
    if tip.kind == "request":  # no forge takes a push to these refs
        name = "-".join(part for part in tip.label.split("/") if part not in ("refs", "head"))
        fork = shlex.join(["git", "branch", "--no-track", name, tip.label])
        return f"{fork} && {command(*answer, '--branch', name)}"
    return command(*answer, "--branch", tip.label, *(["--push"] if tip.kind == "remote" else []))


_SHARED_FOLDERS = (f"{layout.ROOT}/waitpoints/", f"{layout.ROOT}/changes/")
_Identity = tuple[str, str]
"""An id and a time of creation, since two branches may choose one id for different questions."""


@dataclass
class _DecisionVersion:
    """One version of a decision's file, and the branches that hold it."""

    decision: Decision
    holders: list[TipDiff] = field(default_factory=list)

    @property
    def branches(self) -> set[str]:
        return {tip.branch for one in self.holders for tip in one.tips if tip.branch}


class Inbox:
    """Reads each branch as its difference from the default one, and each blob only once."""

    def __init__(self, project: ProjectView, now: datetime) -> None:
        repo, branch, base = project.repo, project.default_branch, project.shared_tip()
        self._base, self._state = base, project.state(base)
        self._now = now
        self._trunk_name = branch.name if branch and branch.tip == base else None
        self._project = project
        self._tip_diffs = list(diffs_from(repo, base, _unmerged(repo, base, tips(repo))))
        self.authority: GoverningPolicy = project.authority(base)
        self._state.actual.waiting  # noqa: B018 (each branch's are then worked out from these)

    def items(self, person: str | None) -> list[InboxItem | WantedAttestation]:
        """Return the open questions and wanted reviews, oldest first."""
        by_identity = self._versions()
        by_id: dict[str, list[_DecisionVersion]] = defaultdict(list)
        for (id, _), versions in by_identity.items():
            by_id[id] += versions
        found = (self._item(own, by_id[id], person) for (id, _), own in by_identity.items())
        waiting: list[InboxItem | WantedAttestation] = [item for item in found if item]
        waiting += attestations(
            self._state.legal, self._tip_diffs, self.authority.policy, person, self._code_at
        )
        return sorted(waiting, key=lambda item: instant(item.since))

    def _code_at(self, commit: str) -> Code:
        repo = self._project.repo
        fork, snapshot = repo.merge_base(self._base, commit), repo.snapshot(commit)
        return Code(snapshot.code_digest, repo.snapshot(fork or commit).change_digest(snapshot))

    def _versions(self) -> dict[_Identity, list[_DecisionVersion]]:
        versions: dict[_Identity, list[_DecisionVersion]] = defaultdict(list)
        for decision in open_decisions(self._state.legal):
            path = layout.decision(decision.id)
            holders = [one for one in self._tip_diffs if path not in one.changed]
            versions[decision.id, decision.created_at].append(_DecisionVersion(decision, holders))
        files: dict[tuple[str, File], list[TipDiff]] = defaultdict(list)
        for tip_diff in self._tip_diffs:
            for path, file in tip_diff.changed.items():
                if file and is_a_decision(path):
                    files[path, file].append(tip_diff)
        blob_cache = self._state.actual.blob_cache
        blob_cache.prefetch(files)
        self._state.legal.load_all(Decision, {path for path, _ in files})  # in one request
        for (path, file), holders in files.items():
            parsed = blob_cache.parse(path, file)
            if isinstance(parsed, Decision):
                versions[parsed.id, parsed.created_at].append(_DecisionVersion(parsed, holders))
        for copy in self._project.board.open_questions():
            identity = copy.decision.id, copy.decision.created_at
            held = next((one for one in versions[identity] if one.decision == copy.decision), None)
            if held is None:
                versions[identity].append(held := _DecisionVersion(copy.decision))
            held.holders.append(self._as_a_tip(copy))
        return versions

    def _as_a_tip(self, copy: QuestionCopy) -> TipDiff:
        """Return a copy from the board as a branch that adds it to the default one."""
        base = self._state.actual
        after = copy.onto(base)
        changed = {path: after.file(path) for path in base.changed_paths(after)}
        time = int(instant(copy.decision.updated_at).timestamp())
        commit = Commit(copy.commit, "", (), copy.decision.requested_by, time, "")
        return TipDiff([QuestionVersion.on_board(copy).place], commit, changed)

    def _name_of(self, decision: Decision, namesakes: list[_DecisionVersion]) -> str:
        """Return the id that every other command takes for this very question."""
        held = [
            QuestionVersion(one.decision, tip)
            for one in namesakes
            for holder in one.holders
            for tip in holder.tips
        ]
        held += map(QuestionVersion.on_board, self._project.board.questions(decision.id))
        if landed := self._state.legal.decision(decision.id):
            held.append(QuestionVersion(landed, Tip("local", "", self._base, self._trunk_name)))
        is_shared = are_ambiguous(held) and are_ambiguous(current(held, self._trunk_name))
        return pinned(decision) if is_shared else decision.id

    def _item(
        self,
        versions: list[_DecisionVersion],
        namesakes: list[_DecisionVersion],
        person: str | None,
    ) -> InboxItem | None:
        live = [one for one in versions if self._is_waiting(one, versions)]
        if not live:
            return None
        latest = max(live, key=lambda one: advancement(one.decision))
        if self._was_left_behind(latest.decision):
            return None
        places = [(tip, one) for one in latest.holders for tip in one.tips]
        first, _ = min(places, key=lambda place: self._preference(*place))
        places.sort(key=lambda at: (_name(at[0]) != _name(first), KINDS.index(at[0].kind)))
        # The local and the remote copy of that branch may each hold votes that the other lacks.
        standings = [
            DecisionView(
                latest.decision, self._snapshot_for(latest.decision, one), self.authority, self._now
            )
            for tip, one in places
            if _name(tip) == _name(first)
        ]
        if self._project.board.exists and any(map(_is_settled_by_votes, standings)):
            return None
        standing = max(standings, key=lambda one: one.approvals)
        standing = replace(standing, stale=self._staleness(standing, places[0][0]))
        blocks = current_waitpoints(standing.snapshot.waiting_on(latest.decision.id), self._now)
        excuse = next(filter(None, (_why_not_for(one.tally, person) for one in standings)), None)
        name = self._name_of(latest.decision, namesakes)
        is_signed = self.authority.policy.needs_signatures
        question = OpenQuestion(standing, blocks)
        thread = self._project.board.thread(latest.decision, self.authority.policy.project)
        return InboxItem(question, [tip for tip, _ in places], excuse, name, is_signed, thread)

    def _was_left_behind(self, decision: Decision) -> bool:
        """Return whether the board has closed a request to merge, as a takeover does."""
        board = self._project.board
        return (
            bool(decision.task_id and decision.gate.action == "merge")
            and any(copy.decision == decision for copy in board.questions(decision.id))
            and not board.open_questions(decision.id)
        )

    def _staleness(self, standing: DecisionView, tip: Tip) -> "Stale | None":
        """Run git only for a merge whose files differ, which a rebase may explain."""
        decision = standing.decision
        if tip.kind == "board" or not has_versions(decision.gate):
            return None
        from git_agent.history.staleness import edited_since_asked, staleness

        match GateSubject.of(decision.gate):
            case (Scheme.RELEASE | Scheme.COMMAND, _, _):
                return None
            case (Scheme.MERGE, branch, _):
                change = change_set_of(decision.gate, standing.snapshot)
                if change is None or tip.branch in (branch, self._trunk_name):
                    return None
                code = self._project.repo.snapshot(tip.oid)
                if not edited_since_asked(decision, change, code, self.authority.policy):
                    return None
        return staleness(self._project.auditor, decision, tip.oid)

    def _is_waiting(self, version: _DecisionVersion, versions: list[_DecisionVersion]) -> bool:
        decision = version.decision
        if decision.status != "open" or not version.holders:
            return False
        on_trunk = self._state.legal.decision(decision.id)
        if on_trunk and on_trunk.created_at == decision.created_at:
            if advancement(on_trunk) > advancement(decision):
                return False
            if on_trunk == decision:  # the rest only inherited it, and may never be merged
                versions = [one for one in versions if self._trunk_name in one.branches]
        later = (one for one in versions if advancement(one.decision) > advancement(decision))
        return not any(self._settles(one, version) for one in later)

    def _settles(self, later: _DecisionVersion, version: _DecisionVersion) -> bool:
        """Tell whether a later version ends the wait.

        A valid verdict does so on any branch, and any other step only on its own.
        """
        decision, policy = later.decision, self.authority.policy
        if not decision.has_verdict:
            return bool(later.branches & version.branches) or not version.branches
        if not policy.needs_signatures:
            return not same_name(decision.resolved_by, decision.requested_by)
        tally = Tally(decision, self._snapshot_for(decision, later.holders[0]), policy)
        is_revision = VERDICT_OF[decision.status] == "revise"
        return bool(tally.counted("revise") if is_revision else tally.deciding_vote())

    def _preference(self, tip: Tip, tip_diff: TipDiff) -> tuple[bool, bool, int]:
        """Rank the branches that hold a question. The least recently moved is likely waiting."""
        is_trunk = tip.branch is not None and tip.branch == self._trunk_name
        return not is_trunk, tip.branch is None, tip_diff.commit.time

    def _snapshot_for(self, decision: Decision, tip_diff: TipDiff) -> Snapshot:
        """Return the default branch with another branch's votes and waitpoints laid over it."""
        folders = (f"{layout.verdicts(decision.id)}/", *_SHARED_FOLDERS)
        files = {path: file for path, file in tip_diff.changed.items() if path.startswith(folders)}
        snapshot = self._state.actual.with_files(files) if files else self._state.actual
        if not self._project.board.exists:
            return snapshot
        if snapshot.decision(decision.id) != decision:
            snapshot = snapshot.with_models(decision)
        return self._project.counted(snapshot, self.authority)


def _is_settled_by_votes(view: DecisionView) -> bool:
    return view.snapshot.decision(view.decision.id) != view.decision


def _unmerged(repo: Repository, base: str, found: list[Tip]) -> list[Tip]:
    """Leave out the pull requests that have been merged, since their refs stay for good."""
    requests = {tip.oid for tip in found if tip.kind == "request"}
    merged = requests.difference(commit_ids(repo.git, requests, [base])) if requests else set()
    return [tip for tip in found if tip.kind != "request" or tip.oid not in merged]


def _name(tip: Tip) -> str:
    return tip.branch or tip.label


def _why_not_for(tally: Tally, person: str | None) -> str | None:
    """Return why this person may not or need not answer, or None if they should."""
    decision, policy = tally.decision, tally.policy
    if tally.deciding_vote():
        return "its votes settle it, and git agent resolve closes it"
    if not policy.may_answer(person, decision.requested_by, decision.gate.action):
        return "you asked it"
    if not policy.needs_signatures:
        return None
    if policy.named(person or "") not in policy.entitled(decision.gate.action):
        return f"{person or 'an unnamed actor'} may not decide {decision.gate.action}"
    has_voted = any(same_name(vote.approver, person) for vote in tally.counted("approve"))
    return "you have voted" if has_voted else None
