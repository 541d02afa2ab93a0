"""One commit in the making."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from git_agent.errors import Refused
from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.target import Target, TipMoved
from git_agent.git.write_objects import write_commit, write_tree
from git_agent.history.state import State
from git_agent.records import layout, markdown, trailers
from git_agent.records.decision import Decision
from git_agent.records.lifecycle import Step
from git_agent.records.model import Model, Record, prefixed, timestamp
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.records.vote import Use, Vote
from git_agent.rules import authority as commitments
from git_agent.rules.checker import Report, check
from git_agent.rules.finding import Finding, Illegal, Lines, Restore
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.rule import Rule
from git_agent.rules.transitions import illegal_step
from git_agent.text import command, restore
from git_agent.write.secret_guard import added_fields, require_no_secret

# No 0, 1, i, l, o or u: ids get read aloud and typed.
_ID_ALPHABET = "23456789abcdefghjkmnpqrstvwxyz"


@dataclass(frozen=True)
class Outcome:
    """What a write did. With no commit, there was nothing to do."""

    commit: str | None
    id: str | None = None
    record: Record | None = None
    steps: Sequence[Step] = ()
    notices: Sequence[str] = ()
    subject: str = ""
    details: Mapping[str, object] = field(default_factory=dict)
    """More keys for the JSON answer."""

    def as_json(self) -> dict[str, Any]:
        return {
            "commit": self.commit,
            "id": self.id,
            "record": self.record.as_json() if self.record else None,
            "steps": [
                {"kind": s.lifecycle.kind, "id": s.id, "from": s.source, "to": s.target}
                | {"actor": s.actor}
                for s in self.steps
            ],
            "notices": list(self.notices),
            **self.details,
        }


@dataclass
class Draft:
    """It starts from the legal state, so an illegal commit that got in has no effect on it."""

    repo: Repository
    target: Target
    tip: str | None
    state: State
    authority: GoverningPolicy
    actor: str
    moment: datetime = field(default_factory=lambda: datetime.now(UTC))
    notices: list[str] = field(default_factory=list)
    details: dict[str, object] = field(default_factory=dict)
    code: dict[str, File] = field(default_factory=dict)
    """Files outside .agent that the commit also writes."""

    def __post_init__(self) -> None:
        self.before: Snapshot = self.state.legal
        self.after: Snapshot = self.state.legal

    @property
    def now(self) -> str:
        return timestamp(self.moment)

    def new_id(self, model: type[Record], chosen: str | None = None) -> str:
        prefix = model.lifecycle.prefix
        if chosen is None:
            return f"{prefix}-{''.join(random.SystemRandom().choices(_ID_ALPHABET, k=6))}"
        id = prefixed(prefix, chosen)
        if "/" not in id and (self.after.locate(id)[0] or self.state.actual.locate(id)[0]):
            raise Refused(f"{id} exists already", command("show", id), "choose another --id")
        return id

    def put(self, *models: Model) -> None:
        self.after = self.after.with_models(*models)

    def add_vote(self, vote: Vote) -> None:
        """A signed verdict's actor is the approver who owns the key."""
        self.actor = vote.statement.approver
        self.put(vote)

    def mark_used(self, decision: Decision) -> None:
        self.put(Use(schema_version=1, decision_id=decision.id, by=self.actor, at=self.now))

    def write_all(self, texts: Mapping[str, str]) -> None:
        files = {path: self.repo.blob_cache.add(text.encode()) for path, text in texts.items()}
        self.after = self.after.with_files(files)

    def remove(self, *paths: str) -> None:
        self.after = self.after.with_files(dict.fromkeys(paths))

    def edit_page(self, path: str, edit: Callable[[str], str]) -> None:
        """Change a Markdown page, keeping a person's bytes, byte order mark and line ends."""
        file = self.after.file(path)
        page = as_text(self.repo.blob_cache.read(file)) if file else ""
        uses_crlf = "\r\n" in page and page.count("\r\n") == page.count("\n")
        edited = edit(page.replace("\r\n", "\n")).replace("\n", "\r\n") if uses_crlf else edit(page)
        self.after = self.after.with_files({path: self.repo.blob_cache.add(as_bytes(edited))})

    def add_note(self, path: str, what: str, text: str) -> None:
        """A page is a person's, so it is left alone while they are writing in it."""
        if not text.strip() or not self.after.file(path):
            return
        if self.target.uncommitted([path]):
            self.notices.append(f"{path} is being edited, so the note is in the commit alone")
            return
        note = f"- {self.now} {markdown.inline(self.actor)}, {what}: {markdown.inline(text)}"
        self.edit_page(path, lambda page: f"{page}\n{note}\n")

    def require_step(self, id: str, target: str) -> None:
        """A command takes one step, though the checker accepts any legal run of them."""
        require_step(self.after, id, target)

    def require_no_secret(self, *message: str) -> None:
        said = (("the commit message", part) for part in message)
        added = added_fields(self.before, self.after, self.code)
        require_no_secret(self.state.actual, [*added, *said])

    def require_legal(
        self, *hints: str, since: Snapshot | None = None, message: str = ""
    ) -> Report:
        report = check([since or self.before], self.after, trailers.parse(message), self.authority)
        _refuse(report.findings or commitments.check_commit(report.changes[0], self.moment), *hints)
        return report

    def require_legal_but_for(self, rule: Rule) -> None:
        """Nobody should be asked to approve what would be refused all the same."""
        report = check([self.before], self.after, trailers.Declaration(), self.authority)
        findings = report.findings or commitments.check_commit(report.changes[0], self.moment)
        _refuse([finding for finding in findings if finding.rule is not rule])

    def commit(self, subject: str, *quoted: str, about: str | None = None) -> Outcome:
        """`subject` reads like `decision: approve D-x`, and `about` is the id to report."""
        paths = self.before.changed_paths(self.after)
        record = self.after.locate(about)[1] if about else None
        if not paths and not self.code:
            return Outcome(None, about, record, notices=self.notices)
        self.require_no_secret(subject, *quoted, self.actor)
        steps = self.require_legal().steps(self.actor)
        steps.sort(key=lambda step: step.id != about)
        scope, _, summary = subject.partition(": ")
        lines = map(trailers.trailer, steps)
        message = trailers.compose(f"chore({scope}): {summary}", quoted, lines)
        self.require_legal(message=message)
        commit = self.land(paths, message)
        subject = message.partition("\n")[0]
        return Outcome(commit, about, record, steps, self.notices, subject, self.details)

    def land(self, paths: list[str], message: str) -> str:
        if held := [path for path in paths if path in self.state.held]:
            cause = f"{held[0]} holds an illegal change, so nothing can be built on it"
            raise Refused(cause, "git agent verify says what is wrong", "git agent repair")
        files = {path: self.after.file(path) for path in paths} | self.code
        require_committed(self.target, list(files))
        while True:
            commit = self.build(files, message)
            try:
                self.target.advance(self.tip, commit, f"git agent: {message.splitlines()[0]}")
                return commit
            except TipMoved:
                if not self._follow_code_commits():
                    raise

    def build(self, files: Mapping[str, File | None], message: str, *merged: str) -> str:
        """A commit on the tip, which no ref points at yet."""
        tree = write_tree(self.repo, self.tip, files)
        return write_commit(self.repo, tree, [*filter(None, [self.tip]), *merged], message)

    def _follow_code_commits(self) -> bool:
        """A plain commit that came first changes nothing that was judged, if it left .agent be."""
        repo, old, new = self.repo, self.tip, self.target.tip()
        if not old or not new or old == new or not repo.is_ancestor(old, new):
            return False
        self.tip = new
        return not repo.snapshot(old).changed_paths(repo.snapshot(new))


def require_step(snapshot: Snapshot, id: str, target: str) -> None:
    path, record = snapshot.locate(id)
    assert record is not None
    if target not in record.lifecycle.exits(record.state):
        finding = illegal_step(record.lifecycle, id, path or layout.ROOT, record.state, target)
        _refuse([replace(finding, line=Lines(snapshot).of(finding))])


def _refuse(findings: Sequence[Finding], *hints: str) -> None:
    """One cause is said once, though it may lie in each file of a folder."""
    if findings:
        distinct = {finding.cause: finding for finding in findings}.values()
        raise Illegal("nothing was written", list(map(_with_nothing_to_undo, distinct)), *hints)


def _with_nothing_to_undo(finding: Finding) -> Finding:
    """Restoring the file mends a hand edit. Here it could only drop the user's own work."""
    if not isinstance(finding.fix, Restore):
        return finding
    words = ("show", finding.record) if finding.record else ("status",)
    return replace(finding, fix=command(*words))


def require_committed(target: Target, paths: Sequence[str]) -> None:
    if dirty := target.uncommitted(set(paths)):
        cause = f"{dirty[0]} has uncommitted changes, which this would overwrite"
        raise Refused(cause, "commit or stash them first", f"or drop them: {restore(dirty[0])}")
