"""What the board holds besides votes, and the path and the trailer of each entry."""

import secrets
from contextlib import suppress
from itertools import accumulate
from typing import Annotated, Self, TypeVar

from pydantic import Field, model_validator

from git_agent import limits
from git_agent.board import layout
from git_agent.records import codec, forge_syntax, gate_subject
from git_agent.records import layout as record_layout
from git_agent.records.change_set import ChangeSet, FileChange, file_change, versions_of
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.model import (
    DecisionId,
    Digest,
    MilestoneId,
    MissionId,
    Model,
    ObjectId,
    Text,
    Time,
    Version,
    instant,
    no_items,
)
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import SUBMODULE, File
from git_agent.records.vote import NOES, Question, Vote
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.tally import change_set_of, key_of, signer_defect
from git_agent.rules.vote_subject import is_a_choice, topic_of
from git_agent.text import one_line

M = TypeVar("M", bound=Model)
_MOST_TOPICS = 32
Nonce = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


def new_nonce() -> str:
    """Return a value that keeps two racers from making the same commit, which both would win."""
    return secrets.token_hex(16)


class Claim(Model):
    """Says which branch works on a milestone. It is unsigned, and only coordinates."""

    schema_version: Version = 1
    mission_id: MissionId
    milestone_id: MilestoneId
    branch: Text
    actor: Text
    at: Time
    released: bool = False
    taken_from: Text | None = None
    """The branch that held the milestone until this one took it over."""
    worktree: Nonce | None = None
    """Where it was made, since two clones may give their branches the same name."""
    started_at: Time | None = None
    """As in the milestone's record, which tells the commits that hold this work from others."""
    nonce: Nonce = Field(default_factory=new_nonce)

    @property
    def id(self) -> str:
        return f"{self.mission_id}/{self.milestone_id}"

    def may_replace(self, present: "Claim") -> bool:
        """Return whether this claim, made out of the remote's sight, beats the one there."""
        is_same_work = self.worktree == present.worktree or self.started_at == present.started_at
        if present.branch == self.branch and is_same_work:
            return instant(self.at) >= instant(present.at)
        return present.released or present.branch == self.taken_from


class QuestionCopy(Model):
    """A published question, with what an approver needs to answer it without its branch."""

    schema_version: Version = 1
    project: Text
    decision: Decision
    waitpoints: list[Waitpoint] = Field(default_factory=no_items)
    revisions: list[Vote] = Field(default_factory=no_items)
    """The requests for revision that its branch has answered. They say which round this is."""
    change_set: ChangeSet | None = None
    files: list[FileChange] = Field(default_factory=no_items)
    """Proposed files, such as a policy. The digest in the gate says which content is meant."""
    base: ObjectId | None = None
    """Where the gate names the whole code, the published commit that `files` change into it."""
    branch: Text | None = None
    commit: ObjectId
    """This and `branch` say where it was asked, and bind nothing."""

    @classmethod
    def of(
        cls, snapshot: Snapshot, decision: Decision, branch: str | None, commit: str, *paths: str
    ) -> Self:
        """Copy an open question from a commit, with the files that its gate names and `paths`."""
        assert snapshot.policy, "a decision is read only from a project that is set up"
        proposal = gate_subject.name_in(decision.gate, Scheme.PROPOSAL)
        digests = gate_subject.policy_digests(decision.gate)
        named = filter(None, (proposal, digests and record_layout.proposed_policy(digests[1])))
        files = {path: snapshot.tree.file(path) for path in (*named, *paths)}
        return cls(
            project=snapshot.policy.project,
            decision=decision,
            waitpoints=snapshot.waiting_on(decision.id),
            revisions=[v for v in snapshot.votes(decision.id) if v.statement.verdict == "revise"],
            change_set=change_set_of(decision.gate, snapshot),
            files=[file_change(path, None, file) for path, file in files.items() if file],
            branch=branch,
            commit=commit,
        )

    @model_validator(mode="after")
    def _is_one_open_question(self) -> Self:
        merge = gate_subject.name_and_version(self.decision.gate, Scheme.MERGE)
        if self.decision.status != "open":
            raise ValueError("only an open question is copied, since votes alone answer one")
        if self.change_set and (not merge or merge[1] != self.change_set.digest):
            raise ValueError("the change set is not the one that the gate names")
        if any(one.decision_id != self.decision.id for one in self.waitpoints):
            raise ValueError("a waitpoint waits for another decision")
        return self

    @property
    def question(self) -> Question:
        return Question.of(self.decision, self.project)

    @property
    def blobs(self) -> list[File]:
        """The content that an approver is shown."""
        changes = [*(self.change_set.files if self.change_set else ()), *self.files]
        versions = (file for pair in versions_of(changes).values() for file in pair)
        return [file for file in versions if file and file.mode != SUBMODULE]

    @property
    def code(self) -> dict[str, File | None]:
        """The new version of each of `files` that is no record."""
        files = versions_of(self.files).items()
        return {path: new for path, (_, new) in files if _is_only_code(path)}

    def onto(self, snapshot: Snapshot) -> Snapshot:
        """Return a snapshot with this question and its proposed files added.

        Anyone may have written the copy, so no file of it becomes a record or the policy.
        """
        digests = gate_subject.policy_digests(self.decision.gate)
        policy = digests and record_layout.proposed_policy(digests[1])
        files = {path: new for path, (_, new) in versions_of(self.files).items()}
        proposed = {path: file for path, file in files.items() if path == policy}
        revisions = (one for one in self.revisions if _is_a_revision(one, snapshot.policy))
        models = filter(None, (self.decision, self.change_set, *self.waitpoints, *revisions))
        with_code = Snapshot(snapshot.blob_cache, snapshot.tree.with_entries(self.code))
        return with_code.with_files(proposed).with_models(*models)


def _is_a_revision(vote: Vote, policy: Policy | None) -> bool:
    is_signed = policy is not None and is_authentic(vote) and not signer_defect(vote, policy)
    return is_signed and vote.statement.verdict == "revise"


def _is_only_code(path: str) -> bool:
    """Return whether a file at this path would displace no record, and no folder of records."""
    on_the_way = accumulate(path.split("/")[: limits.NESTING], "{}/{}".format)
    is_shallow = path.count("/") < limits.NESTING
    is_code = all(map(record_layout.is_code, on_the_way))
    return is_shallow and is_code and not record_layout.must_be_folder(path)


class Comment(Model):
    """An unsigned remark on a question."""

    schema_version: Version = 1
    decision_id: DecisionId
    question: Digest
    """The key of the question that it is about."""
    by: Text
    at: Time
    text: Text
    path: Text | None = None
    line: int | None = Field(default=None, ge=1)

    @property
    def place(self) -> str | None:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path

    def as_shown(self) -> dict[str, object]:
        shown = self.model_dump(mode="json", include={"by", "at", "text", "path", "line"})
        return shown | {"signed": False}


class BoardUse(Model):
    """The use of a one-time approval. Only the one whose push brought it may act."""

    schema_version: Version = 1
    decision_id: DecisionId
    question: Digest
    """The key of the question that was approved."""
    by: Text
    at: Time
    nonce: Nonce

    @classmethod
    def of(cls, question: Question, by: str, at: str) -> Self:
        key = question.key
        return cls(decision_id=question.decision_id, question=key, by=by, at=at, nonce=new_nonce())


class CommandExit(Model):
    """How an approved command ended. It is unsigned, and binds nothing."""

    schema_version: Version = 1
    decision_id: DecisionId
    question: Digest
    """The key of the question that was approved."""
    by: Text
    at: Time
    exit_code: int


Entry = Claim | QuestionCopy | Comment | CommandExit | BoardUse | Vote


def path_of(entry: Entry, file: File) -> str:
    """Return an entry's path. Most are named by their blob, so none can displace another."""
    match entry:
        case Claim():
            return layout.file(layout.CLAIMS, entry.mission_id, entry.milestone_id)
        case QuestionCopy():
            return question_path(layout.QUESTIONS, entry.question)
        case Comment():
            return layout.file(layout.COMMENTS, entry.decision_id, file.oid)
        case CommandExit():
            return layout.file(layout.EXITS, entry.decision_id, file.oid)
        case BoardUse():
            return layout.file(layout.USES, entry.decision_id, file.oid)
    said = entry.statement
    kind = layout.NOES if said.verdict in NOES else layout.VOTES
    return layout.file(kind, said.question.decision_id, f"{said.verdict}-{file.oid}")


def question_path(kind: str, question: Question) -> str:
    return layout.file(kind, question.decision_id, question.key)


def topics_of(vote: Vote) -> set[str]:
    """Return what a vote bears on besides its decision: a gate's topic, or records held up."""
    said, gate = vote.statement, vote.statement.question.gate
    if said.verdict == "approve" and is_a_choice(gate, said.question.options):
        return {topic_of(gate)}
    if said.verdict == "approve" and (mission_id := gate_subject.resumed(gate)):
        return {mission_id}
    if said.verdict not in NOES:
        return set()
    if len(said.blocks) > _MOST_TOPICS:
        return {layout.ANY_TOPIC}
    return {topic_of(gate), *said.blocks, *filter(None, [gate_subject.resumed(gate)])}


def is_authentic(vote: Vote) -> bool:
    """Return whether some key signed the vote as it stands. The policy says whose key counts."""
    return not vote.statement.redacted_from and key_of(vote) is not None


def parse(model: type[M], content: bytes | int) -> M | None:
    """Return the entry that a blob holds, or None for junk. A number is a huge blob's size."""
    if isinstance(content, bytes):
        with suppress(codec.Unreadable):
            text = codec.decode(content)
            return codec.validate(model, codec.parse_json(text), text)
    return None


def trailer(entry: Entry) -> str:
    match entry:
        case Claim():
            deed = "released" if entry.released else "taken" if entry.taken_from else "claimed"
            key, value = "Claim", f"{entry.id} {deed} on {entry.branch} by {entry.actor}"
        case QuestionCopy():
            key, value = "Question", f"{entry.decision.id} asked by {entry.decision.requested_by}"
        case Comment():
            key, value = "Comment", f"{entry.decision_id} by {entry.by}"
        case CommandExit():
            key, value = "Result", f"{entry.decision_id} exit {entry.exit_code} by {entry.by}"
        case BoardUse():
            key, value = "Use", f"{entry.decision_id} by {entry.by}"
        case Vote(statement=said):
            key, value = "Vote", f"{said.question.decision_id} {said.verdict} by {said.approver}"
    return f"Agent-{key}: {forge_syntax.escape(one_line(value))}"
