"""Build the sheet that an approver reads before they sign."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import click

from git_agent import style
from git_agent.board.entries import Comment
from git_agent.history.auditor import Auditor
from git_agent.history.staleness import Stale, staleness
from git_agent.records.evidence import Result
from git_agent.records.tree import EXECUTABLE, LINK, REGULAR, SUBMODULE
from git_agent.records.vote import Question, Statement
from git_agent.rules.noes import No
from git_agent.rules.tally import Tally
from git_agent.rules.vote_subject import is_a_choice
from git_agent.text import listed, spelled_out, spelled_out_keeping_tabs
from git_agent.write.comment_text import brief_comment_lines
from git_agent.write.file_diffs import FileDiff
from git_agent.write.gate_preview import GatePreview, GatePreviewBuilder


@dataclass(frozen=True)
class Sheet:
    statement: Statement
    preview: GatePreview = field(default_factory=GatePreview)
    quorum: int = 1
    backers: Sequence[str] = ()
    stale: Stale | None = None
    noes: Sequence[No] = ()
    """The earlier ones on the same subject, which an approval names and so lifts."""
    comments: Sequence[Comment] = ()
    """They are shown, and not signed."""

    @property
    def message(self) -> str:
        """The text that is signed."""
        return self.statement.canonical()


@dataclass(frozen=True)
class AttestationSheet:
    result: Result
    project: str
    subject: str
    """The mission or milestone."""
    commit: str | None
    """HEAD, if the attested code is that commit's."""

    @property
    def message(self) -> str:
        """The text that is signed."""
        return self.result.statement(self.project, self.subject)


Present = Callable[[Sheet | AttestationSheet], None]
"""Shows a sheet, and raises if the approver then declines to sign."""


def sheet_for(
    auditor: Auditor, tip: str | None, tally: Tally, statement: Statement, noes: Sequence[No]
) -> Sheet:
    """Return the sheet for a vote. A no gets one even when the subject cannot be shown.

    `tip` is the commit that asks, or None if this clone has only the board's copy.
    """
    comments = auditor.board.thread(tally.decision, tally.policy.project)
    if statement.verdict != "approve":
        return Sheet(statement, noes=noes, comments=comments)
    # First, since it works out the signed files that a rebase has left in no commit.
    stale = staleness(auditor, tally.decision, tip) if tip else None
    trunk = auditor.repo.snapshot(auditor.trunk)
    preview = GatePreviewBuilder(auditor.repo, tally, statement.approver, trunk, tip).preview()
    backers = sorted(tally.backers(statement.option))
    return Sheet(statement, preview, tally.quorum, backers, stale, noes, comments)


_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MODES = {REGULAR: "file", EXECUTABLE: "executable", LINK: "link", SUBMODULE: "submodule"}


def sheet_lines(sheet: Sheet) -> Iterator[str]:
    """Yield the sheet with its diff first, so that the signed text is next to the prompt."""
    yield from preview_lines(sheet.statement.question, sheet.preview, sheet.comments)
    yield from verdict_lines(sheet)


def verdict_lines(sheet: Sheet) -> Iterator[str]:
    said = sheet.statement
    for index, no in enumerate(sheet.noes):
        yield _field("" if index else "earlier no", f"{no}, at {no.statement.at}")
    if said.blocks:
        yield _field("holds up", ", ".join(said.blocks))
    selection = f", selecting {said.option}" if said.option not in (None, said.verdict) else ""
    yield _field("verdict", f"{said.verdict}{selection}, as {said.approver}")
    if said.rationale:
        yield _field("answer" if said.verdict == "answer" else "rationale", said.rationale)
    if said.verdict == "answer":
        yield _field("opens", "no gate; it only closes the question")
    if said.verdict != "approve":
        return
    limits = [f"until {said.expires_at}"] * bool(said.expires_at) + ["for one use"] * said.once
    yield _field("limits", ", ".join(limits) or "none")
    if said.lifts:
        yield _warning("approving lifts each earlier no above")
    if sheet.quorum > 1:
        so_far = ", ".join(sheet.backers) or "nobody"
        yield _field("quorum", f"{sheet.quorum}; approved so far by {so_far}")
    if is_a_choice(said.question.gate, said.question.options):
        yield _field("opens", f'the gate for "{said.option}", and for no other option')
    if sheet.stale:
        yield _warning(f"{sheet.stale.cause}; you would approve it as it was")


def attestation_lines(sheet: AttestationSheet) -> Iterator[str]:
    result = sheet.result
    yield style.strong(f"{sheet.subject} {result.assertion_id}")
    yield from _quoted(result.text)
    where = f"of commit {sheet.commit[:12]}" if sheet.commit else "of this work tree"
    yield _field("code", f"{where}, digest {result.code[:12]}")
    yield _field("verdict", f"attest, as {result.by}")
    yield _field("you saw", result.attestation or "")
    if not sheet.commit:
        yield _warning("the work tree differs from HEAD; git status says how")


def preview_lines(
    question: Question, preview: GatePreview, comments: Sequence[Comment] = ()
) -> Iterator[str]:
    for file in preview.files:
        yield from diff_lines(file)
    yield from brief_comment_lines(comments)
    yield from question_lines(question, preview)


def question_lines(question: Question, preview: GatePreview) -> Iterator[str]:
    yield f"{style.strong(question.decision_id)}, asked by {spelled_out(question.requested_by)}"
    yield from _quoted(question.prompt)
    yield _field("options", " | ".join(question.options))
    yield _field("gate", f"{question.gate.action} {question.gate.resource_ref}")
    if question.mission_id:
        yield _field("mission", question.mission_id)
    for index, fact in enumerate(preview.facts):
        yield _field("" if index else "allows", fact)
    for index, file in enumerate(preview.files):
        yield _field("" if index else "files", f"{file.path} ({file_summary(file)})")
    if preview.unseen:
        yield _warning(f"not shown: {listed(preview.unseen)}")


def _quoted(text: str) -> Iterator[str]:
    for line in text.removesuffix("\n").split("\n"):
        yield f"  > {spelled_out_keeping_tabs(line)}".rstrip()


def diff_lines(file: FileDiff) -> Iterator[str]:
    yield style.strong(f"diff {spelled_out(file.path)} ({file_summary(file)})")
    yield from map(_diff_line, file.lines or ())
    if file.raw_lines:
        yield style.strong("That is UTF-16. A program that reads its bytes, as a shell does, sees:")
        yield from map(_diff_line, file.raw_lines)
    yield ""


def _diff_line(line: str) -> str:
    shown, colour = spelled_out_keeping_tabs(line), _COLOURS.get(line[0])
    return click.style(shown, fg=colour) if colour else shown


def file_summary(file: FileDiff) -> str:
    old, new = (
        _MODES.get(one.mode, one.mode) if one else None for one in (file.before, file.after)
    )
    if old is None or new is None:
        parts = [f"new {new}" if new else "deleted"]
    else:
        parts = [f"{old} becomes {new}"] if old != new else []
    if file.lines is None:
        blob = f", blob {file.after.oid}" if file.after else ""
        return ", ".join([*parts, f"NOT SHOWN: binary or too large{blob}"])
    if file.is_unseen:
        return ", ".join([*parts, "NOT SHOWN: the submodule's content"])
    signs = [line[0] for line in file.lines]
    return ", ".join([*parts, f"+{signs.count('+')} -{signs.count('-')}"])


def _field(label: str, text: str) -> str:
    return f"  {style.faint(label.ljust(10))} {spelled_out(text)}"


def _warning(text: str) -> str:
    return f"{click.style('warning:', fg='yellow')} {spelled_out(text)}"
