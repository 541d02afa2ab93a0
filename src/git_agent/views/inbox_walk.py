"""`inbox -i`: show each thing that waits, and take one key for what to do about it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from git_agent import style
from git_agent.command import prompts
from git_agent.command.console import Console
from git_agent.command.findings import error_lines
from git_agent.command.presenter import presenter
from git_agent.command.writes import report
from git_agent.decisions import comments, copies, locating
from git_agent.decisions.locating import Located
from git_agent.decisions.verdicts import Answer
from git_agent.decisions.vote_commands import answer_all
from git_agent.errors import AgentError, BadUsage, Refused
from git_agent.history.project import ProjectView
from git_agent.missions.page import milestone_page, mission_page
from git_agent.missions.progress import MissionProgress
from git_agent.missions.validation_commands import attest
from git_agent.records import layout
from git_agent.records.evidence import Evidence
from git_agent.records.mission import qualified
from git_agent.rules.merge_gate import versions_between
from git_agent.rules.noes import noes_in
from git_agent.text import counted, one_line, spelled_out
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import InboxItem
from git_agent.write.comment_text import comment_lines
from git_agent.write.file_diffs import FileDiff, file_diffs
from git_agent.write.gate_preview import GatePreview, GatePreviewBuilder
from git_agent.write.sheet import AttestationSheet, Sheet, diff_lines, question_lines, verdict_lines

_ON_A_QUESTION = {"a": "approve", "r": "reject", "v": "revise", "c": "comment", "w": "answer"}
_ON_A_REVIEW = {"a": "attest"}
_ON_ANYTHING = {"d": "diff", "s": "skip", "q": "quit"}


@dataclass(frozen=True)
class _Shown:
    """What the person has been shown of one item."""

    name: str
    preview: GatePreview
    found: Located | None = None


@dataclass(frozen=True)
class Walk:
    console: Console
    actor: str | None
    key_file: Path | None

    def through(self, items: Sequence[InboxItem | WantedAttestation]) -> None:
        settled = 0
        for number, item in enumerate(items, 1):
            self.console.say("", style.faint(f"--- {number} of {len(items)} ---"))
            deed = self._visit(item)
            if deed == "quit":
                break
            settled += deed != "skip"
        self.console.say("", f"You answered {settled} of {counted(len(items), 'question')}.")

    def _visit(self, item: InboxItem | WantedAttestation) -> str:
        """Show an item, and return what ended the visit. After a refusal, ask for another key."""
        is_a_question = isinstance(item, InboxItem)
        try:
            shown = self._question(item) if isinstance(item, InboxItem) else self._review(item)
        except AgentError as error:
            self.console.say(*error_lines(error))
            return "skip"
        keys = (_ON_A_QUESTION if is_a_question else _ON_A_REVIEW) | _ON_ANYTHING
        if not shown.preview.files:
            del keys["d"]
        menu = ", ".join(f"[{key}] {deed}" for key, deed in keys.items())
        while (deed := prompts.choose(f"{shown.name}: {menu}?", keys) or "quit") != "quit":
            try:
                if deed == "skip" or self._do(deed, item, shown):
                    break
            except AgentError as error:
                self.console.say(*error_lines(error))
        return deed

    def _question(self, item: InboxItem) -> _Shown:
        project, standing = self.console.project(), item.question.standing
        found = locating.locate(project, locating.pinned(standing.decision))
        code = copies.commit_to_show(project.repo, found)
        try:
            trunk = project.repo.snapshot(project.trunk)
            preview = GatePreviewBuilder(project.repo, found.tally, None, trunk, code).preview()
        except AgentError as error:  # What cannot be shown can still be rejected.
            self.console.notice(error.cause, "warning")
            preview = GatePreview()
        self.console.say(*question_lines(found.question, preview))
        for no in noes_in(found.snapshot, found.authority).to_show(found.decision):
            self.console.notice(str(no), "earlier no")
        if standing.stale:
            self.console.notice(standing.stale.cause, "stale")
        self._page(preview.files)
        commit = found.tip or project.repo.find_commit(found.version.place.oid)
        evidence = list(_evidence(project, commit, [found.decision.task_id])) if commit else []
        none = ["None is recorded on a branch that this clone has."] * bool(preview.files)
        self.console.say(*style.section("Evidence", evidence or none))
        self.console.say(*style.section("Comments", comment_lines(item.comments)))
        return _Shown(item.name, preview, found)

    def _review(self, item: WantedAttestation) -> _Shown:
        project, check, tip = self.console.project(), item.check, item.tips[0]
        name, repo = f"{check.subject} {check.assertion.id}", project.repo
        heading = f"{style.strong(name)} needs your review, on {one_line(tip.label)}"
        self.console.say(heading, f"  > {spelled_out(check.assertion.text)}")
        fork, code = repo.snapshot(_fork(project, tip.oid)), repo.snapshot(tip.oid)
        files = list(file_diffs(repo, versions_between(fork, code)))
        self._page(files)
        self.console.say(*style.section("Evidence", _evidence(project, tip.oid, [check.subject])))
        return _Shown(name, GatePreview(files=files))

    def _page(self, files: Sequence[FileDiff]) -> None:
        if files:
            lines = (line for file in files for line in diff_lines(file))
            self.console.answer(None, lines, paged=True)

    def _do(self, deed: str, item: InboxItem | WantedAttestation, shown: _Shown) -> bool:
        """Carry out a choice, and return whether the item is settled."""
        console, found = self.console, shown.found
        if deed == "diff":
            self._page(shown.preview.files)
            return False
        if isinstance(item, WantedAttestation):
            return self._attest(item)
        assert found is not None
        if deed == "comment":
            if text := prompts.read_line("Your comment (empty to go back):"):
                by = console.session(self.actor).actor
                report(console, comments.post(console.repo, found, by, text))
            return False
        if (answer := _answer_for(deed, found)) is None:
            return False

        def present(sheet: Sheet | AttestationSheet) -> None:
            assert isinstance(sheet, Sheet)
            if deed == "approve" and _needs_a_second_look(sheet, shown.preview):
                presenter(console)(sheet)
            else:
                console.say(*verdict_lines(sheet))

        pinned = locating.pinned(found.decision)
        answer_all(console, self.actor, [pinned], answer, self.key_file, present)
        return True

    def _attest(self, item: WantedAttestation) -> bool:
        tip = item.tips[0]
        if not item.branch and tip.oid != self.console.repo.head():
            cause = f"this work is on {tip.label}, which is no branch that a review can go on"
            raise Refused(cause, f"check it out, and run: {item.command}")
        seen = prompts.read_line("What did you see (empty to go back)?")
        if seen:
            assert attest.callback is not None
            what = {"id": item.check.subject, "assertion": item.check.assertion.id, "message": seen}
            where = {"branch": item.branch, "push": item.is_pushed}
            attest.callback(self.console, actor=self.actor, key_file=self.key_file, **what, **where)
        return bool(seen)


def _needs_a_second_look(sheet: Sheet, shown: GatePreview) -> bool:
    """Return whether one key is too little: the yes covers more than the diff that was shown."""
    is_shown = all(file in shown.files for file in sheet.preview.files)
    return not is_shown or bool(sheet.preview.unseen or sheet.statement.lifts or sheet.stale)


def _answer_for(deed: str, found: Located) -> Answer | None:
    """Ask for the words or the option that a verdict needs. Return None to go back."""
    if deed == "approve":
        options = found.decision.approvable_options
        if len(options) < 2:
            return Answer("approve")
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        menu = ", ".join(f"[{number}] {spelled_out(one)}" for number, one in numbered.items())
        typed = prompts.read_line(f"Which option, {menu} (empty to go back)?")
        if typed and typed not in numbered:
            raise BadUsage(f"give a number from 1 to {len(options)}")
        return Answer("approve", numbered[typed]) if typed else None
    if deed == "reject":
        reason = prompts.read_line("Why (may be empty; Ctrl-D goes back)?")
        return None if reason is None else Answer("reject", rationale=reason)
    wanted = "What must change" if deed == "revise" else "What is your answer"
    text = prompts.read_line(f"{wanted} (empty to go back)?")
    return Answer("revise" if deed == "revise" else "answer", rationale=text) if text else None


def _fork(project: ProjectView, commit: str) -> str:
    return (project.trunk and project.repo.merge_base(project.trunk, commit)) or commit


def _evidence(project: ProjectView, commit: str, named: Iterable[str | None]) -> Iterator[str]:
    """Yield the pages of the named milestones, and of those that the branch has new results for."""
    snapshot, authority = project.at(commit)
    changed = project.repo.snapshot(_fork(project, commit)).changed_paths(snapshot.stored)
    paths = (path for path in changed if (at := layout.place_of(path)) and at.model is Evidence)
    tried = (qualified(e.mission_id, e.milestone_id) for e in snapshot.load_all(Evidence, paths))
    for id in dict.fromkeys([*filter(None, named), *tried]):
        mission_id, _, milestone_id = id.partition("/")
        if mission := snapshot.mission(mission_id):
            progress = MissionProgress(mission, snapshot, authority, datetime.now(UTC))
            milestone = mission.by_id.get(milestone_id)
            yield from milestone_page(progress, milestone) if milestone else mission_page(progress)
