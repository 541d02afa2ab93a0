"""Build one commit of records, check it, and land it."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from git_agent.errors import Refused
from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.target import Target, TipMoved
from git_agent.git.write_objects import write_commit, write_tree
from git_agent.history.project import ProjectView
from git_agent.history.state import State
from git_agent.records import layout, markdown, trailers
from git_agent.records.decision import Decision
from git_agent.records.lifecycle import Step
from git_agent.records.model import Model, Record, prefixed, timestamp
from git_agent.records.secret_detector import masked
from git_agent.records.secret_guard import added_fields, require_no_secret
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.records.vote import Use, Vote
from git_agent.rules.authority import check_commit
from git_agent.rules.checker import Report, check
from git_agent.rules.finding import Finding, Illegal, Lines, Restore
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.message import check_message
from git_agent.rules.rule import Rule
from git_agent.rules.tally import is_answered
from git_agent.rules.transitions import illegal_step
from git_agent.text import command, restore

Files = Mapping[str, File | None]
"""The new content of each path, or None to delete it."""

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
    answered: Sequence[str] = ()
    """The decisions that a reply in words closed, which are stored as canceled."""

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
    """The changes for one commit. Edit `after`, then call `commit`.

    It starts from the legal state, so an illegal commit that got in has no effect on it.
    """

    view: ProjectView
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
    folds_due_steps: bool = False
    """Whether the due steps share the commit, where its trailers can account for both."""

    def __post_init__(self) -> None:
        self.before: Snapshot = self.state.legal
        self.after: Snapshot = self.state.legal
        self.due: Sequence[Files] = []
        """The steps that `before` has taken and the branch has not: see `assume`."""

    @property
    def repo(self) -> Repository:
        return self.view.repo

    @property
    def now(self) -> str:
        return timestamp(self.moment)

    def assume(self, due: Sequence[Files]) -> None:
        """Start from after these steps. Those that the commit needs get a commit before it."""
        self.due = due
        self.before = self.after = _with_steps(self.state.legal, due)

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
        """Add a vote, and credit the commit to the approver who signed it."""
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
        """Append a note to a Markdown page, unless a person has uncommitted edits in it."""
        if not text.strip() or not self.after.file(path):
            return
        if self.target.uncommitted([path]):
            self.notices.append(f"{path} is being edited, so the note is in the commit alone")
            return
        note = f"- {self.now} {markdown.inline(self.actor)}, {what}: {markdown.inline(text)}"
        self.edit_page(path, lambda page: f"{page}\n{note}\n")

    def require_step(self, id: str, target: str) -> None:
        """Refuse a state that is not one step away. The checker alone would accept several."""
        require_step(self.after, id, target)

    def require_no_secret(self, *message: str, merged: Sequence[str] = ()) -> None:
        """Refuse a new secret. What a merged commit brings is in history already."""
        said = (("the commit message", part) for part in message)
        added = list(added_fields(self.before, self.after, self.code))
        for parent in map(self.repo.snapshot, merged):
            own = set(added_fields(parent, self.after, self.code))
            added = [one for one in added if one in own]
        require_no_secret(self.state.actual, [*added, *said])

    def require_legal(self, *hints: str, since: Snapshot | None = None) -> Report:
        report, findings = self._judge(since or self.before, self.after)
        _refuse(findings, *hints)
        return report

    def require_legal_but_for(self, rule: Rule) -> None:
        """Refuse whatever breaks any other rule than this one.

        Nobody should be asked to approve what would be refused all the same.
        """
        _, findings = self._judge(self.before, self.after)
        _refuse([finding for finding in findings if finding.rule is not rule])

    def commit(self, subject: str, *quoted: str, about: str | None = None) -> Outcome:
        """Check the changes, and commit them with their trailers.

        `subject` reads like `decision: approve D-x`, and `about` is the id to report.
        """
        paths = self.before.changed_paths(self.after)
        record = self.after.locate(about)[1] if about else None
        if not paths and not self.code:
            return Outcome(None, about, record, notices=self.notices)
        self._keep_the_needed_steps(paths)
        self.require_no_secret(subject, *quoted, self.actor)
        report = self.require_legal()
        steps = report.steps(self.actor)
        steps.sort(key=lambda step: step.id != about)
        scope, _, summary = subject.partition(": ")
        title = f"chore({scope}): {summary}"
        message = trailers.compose(title, quoted, map(trailers.trailer, steps))
        _refuse(list(check_message(report.changes[0], trailers.parse(message))))
        if self.due and self.folds_due_steps:
            both = trailers.compose(title, quoted, map(trailers.trailer, self._due_steps() + steps))
            stored = self.state.legal
            if not check([stored], self.after, trailers.parse(both), self.authority).findings:
                self.due, paths, message = [], stored.changed_paths(self.after), both
        commit = self._land(self._files_to_write(paths), message)
        subject = message.partition("\n")[0]
        closed = filter(None, (self.after.decision(s.id) for s in steps if s.target == "canceled"))
        answered = [one.id for one in closed if is_answered(one, self.after)]
        return Outcome(commit, about, record, steps, self.notices, subject, self.details, answered)

    def commit_repair(
        self, subject: str, quoted: Sequence[str], lines: Sequence[str], *merged: str
    ) -> str:
        """Commit over illegal files. The result may still hold faults, so it is not judged."""
        self.due = []
        self.require_no_secret(self.actor, merged=merged)
        files = {
            path: self.after.file(path) for path in self.state.actual.changed_paths(self.after)
        }
        require_committed(self.target, list(files))
        # A note may quote the commit at fault, and a refusal would leave no way to repair that.
        message = trailers.compose(f"chore(agent): {subject}", list(map(masked, quoted)), lines)
        return self._land(files, message, *merged)

    def _judge(self, before: Snapshot, after: Snapshot) -> tuple[Report, list[Finding]]:
        report = check([before], after, trailers.Declaration(), self.authority)
        with_board = replace(report.changes[0], authority=self.authority)
        return report, report.findings or check_commit(with_board, self.moment)

    def _keep_the_needed_steps(self, paths: list[str]) -> None:
        """Drop the due steps that are about other records, unless the commit is illegal then."""
        stored, own = self.state.legal, {path: self.after.file(path) for path in paths}
        touched = [step for step in self.due if not _owners(step).isdisjoint(_owners(own))]
        for extra in (None, *self.due) if len(touched) < len(self.due) else ():
            needed = [step for step in self.due if step in touched or step is extra]
            before = _with_steps(stored, needed)
            after = before.with_files(own)
            is_legal = not check([stored], before, trailers.Declaration(), self.authority).findings
            if is_legal and not self._judge(before, after)[1]:
                self.due, self.before, self.after = needed, before, after
                return

    def _catching_up(self) -> tuple[Files, str] | None:
        """Return the files and the message of the commit that takes the due steps."""
        if not self.due:
            return None
        files = {path: file for step in self.due for path, file in step.items()}
        self._require_no_illegal_change(files)
        require_committed(self.target, list(files))
        lines = map(trailers.trailer, self._due_steps())
        return files, trailers.compose("chore(decision): catch up with the board", [], lines)

    def _due_steps(self) -> list[Step]:
        report = check([self.state.legal], self.before, trailers.Declaration(), self.authority)
        return report.steps(self.actor)

    def _files_to_write(self, paths: list[str]) -> Files:
        """Return the commit's files. Refuse to overwrite an illegal or uncommitted change."""
        self._require_no_illegal_change(paths)
        files = {path: self.after.file(path) for path in paths} | self.code
        require_committed(self.target, list(files))
        return files

    def _require_no_illegal_change(self, paths: Iterable[str]) -> None:
        if held := [path for path in paths if path in self.state.held]:
            cause = f"{held[0]} holds an illegal change, so nothing can be built on it"
            raise Refused(cause, "git agent verify says what is wrong", "git agent repair")

    def _land(self, files: Files, message: str, *merged: str) -> str:
        """Make the commit and move the branch to it. Every write ends here."""
        first = self._catching_up()
        while True:
            parent = self._commit_on(self.tip, *first) if first else self.tip
            commit = self._commit_on(parent, files, message, *merged)
            try:
                self._advance(commit, f"git agent: {message.splitlines()[0]}")
                return commit
            except TipMoved:
                if not self._follow_code_commits(files):
                    raise

    def _commit_on(self, parent: str | None, files: Files, message: str, *merged: str) -> str:
        tree = write_tree(self.repo, parent, files)
        return write_commit(self.repo, tree, [*filter(None, [parent]), *merged], message)

    def _advance(self, commit: str, reason: str) -> None:
        self.target.advance(self.tip, commit, reason)

    def _follow_code_commits(self, files: Files) -> bool:
        """Move on to the new tip, and tell whether it left the records and our files alone."""
        repo, old, new = self.repo, self.tip, self.target.tip()
        if not old or not new or old == new or not repo.is_ancestor(old, new):
            return False
        self.tip = new
        before, after = repo.snapshot(old), repo.snapshot(new)
        return not before.changed_paths(after) and all(
            before.tree.file(path) == after.tree.file(path) for path in files
        )


def _with_steps(snapshot: Snapshot, steps: Sequence[Files]) -> Snapshot:
    files = {path: file for step in steps for path, file in step.items()}
    return snapshot.with_files(files) if files else snapshot


def _owners(files: Files) -> set[str]:
    return {place.id for place in map(layout.place_of, files) if place}


def require_step(snapshot: Snapshot, id: str, target: str) -> None:
    path, record = snapshot.locate(id)
    assert record is not None
    if target not in record.lifecycle.exits(record.state):
        finding = illegal_step(record.lifecycle, id, path or layout.ROOT, record.state, target)
        _refuse([replace(finding, line=Lines(snapshot).of(finding))])


def _refuse(findings: Sequence[Finding], *hints: str) -> None:
    """Raise the findings, if any, and give each cause once."""
    if findings:
        distinct = {finding.cause: finding for finding in findings}.values()
        raise Illegal("nothing was written", list(map(_with_nothing_to_undo, distinct)), *hints)


def _with_nothing_to_undo(finding: Finding) -> Finding:
    """Drop the advice to restore a file, which here could only lose the user's own work."""
    if not isinstance(finding.fix, Restore):
        return finding
    words = ("show", finding.record) if finding.record else ("status",)
    return replace(finding, fix=command(*words))


def require_committed(target: Target, paths: Sequence[str]) -> None:
    if dirty := target.uncommitted(set(paths)):
        cause = f"{dirty[0]} has uncommitted changes, which this would overwrite"
        raise Refused(cause, "commit or stash them first", f"or drop them: {restore(dirty[0])}")
