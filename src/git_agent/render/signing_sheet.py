"""What an approver reads. All of it is the requester's text, so none of it may act or hide."""

import unicodedata
from collections.abc import Iterator

from click import style as paint

from git_agent.queries.exhibit import Exhibit
from git_agent.queries.file_diffs import FileDiff
from git_agent.queries.signing_sheet import Sheet
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.records.vote import Question
from git_agent.render import style
from git_agent.text import printable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MODES = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}


def sheet_lines(sheet: Sheet) -> Iterator[str]:
    """The diff comes first, so that what is signed is on the screen when the prompt is."""
    said = sheet.statement
    yield from exhibit_lines(said.question, sheet.exhibit)
    for index, no in enumerate(sheet.noes):
        yield _field("" if index else "earlier no", f"{no}, at {no.statement.at}")
    if said.blocks:
        yield _field("holds up", ", ".join(said.blocks))
    selection = f", selecting {said.option}" if said.option not in (None, said.verdict) else ""
    yield _field("verdict", f"{said.verdict}{selection}, as {said.approver}")
    if said.rationale:
        yield _field("rationale", said.rationale)
    if said.verdict != "approve":
        return
    limits = [f"until {said.expires_at}"] * bool(said.expires_at) + ["for one use"] * said.once
    yield _field("limits", ", ".join(limits) or "none")
    if said.lifts:
        yield _warning("approving lifts each earlier no above")
    if sheet.quorum > 1:
        so_far = ", ".join(sheet.backers) or "nobody"
        yield _field("quorum", f"{sheet.quorum}; approved so far by {so_far}")
    if tuple(said.question.options) != DEFAULT_OPTIONS:
        yield _warning("approving opens the gate, whichever option is selected")
    if sheet.stale:
        yield _warning(f"{sheet.stale.cause}; you would approve it as it was")


def exhibit_lines(question: Question, exhibit: Exhibit) -> Iterator[str]:
    for file in exhibit.files:
        yield from _diff_lines(file)
    yield f"{style.strong(question.decision_id)}, asked by {_visible(question.requested_by)}"
    yield from (f"  > {_visible(line)}".rstrip() for line in question.prompt.splitlines())
    yield _field("options", " | ".join(question.options))
    yield _field("gate", f"{question.gate.action} {question.gate.resource_ref}")
    if question.mission_id:
        yield _field("mission", question.mission_id)
    for index, fact in enumerate(exhibit.facts):
        yield _field("" if index else "allows", fact)
    for index, file in enumerate(exhibit.files):
        yield _field("" if index else "files", f"{file.path} ({_summary(file)})")
    if any(file.lines is None for file in exhibit.files):
        yield _warning("some content is not shown; git cat-file blob OID prints it")


def _diff_lines(file: FileDiff) -> Iterator[str]:
    yield style.strong(f"diff {_visible(file.path)} ({_summary(file)})")
    for line in file.lines or ():
        colour = _COLOURS.get(line[0])
        yield paint(_visible(line), fg=colour) if colour else _visible(line)
    yield ""


def _summary(file: FileDiff) -> str:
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
    signs = [line[0] for line in file.lines]
    return ", ".join([*parts, f"+{signs.count('+')} -{signs.count('-')}"])


def _field(label: str, text: str) -> str:
    return f"  {style.faint(label.ljust(10))} {_visible(text)}"


def _warning(text: str) -> str:
    return f"{paint('warning:', fg='yellow')} {_visible(text)}"


def _visible(text: str) -> str:
    """On one line, and with the characters that take no room spelled out too."""
    text = printable(text).replace("\n", "\\n")
    if text.isascii():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cf" else c for c in text)
