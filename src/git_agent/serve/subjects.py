"""What a page shows of a request, kept so that a later change to it can be shown too."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from click import unstyle

from git_agent.decisions import copies, locating
from git_agent.decisions.locating import Located
from git_agent.errors import CannotRun, Refused
from git_agent.git.tips import Tip
from git_agent.history.staleness import Stale, staleness
from git_agent.records.lookup import UnknownId
from git_agent.records.model import instant, sha256
from git_agent.records.vote import Question
from git_agent.rules.merge_gate import versions_between
from git_agent.rules.noes import No, noes_in
from git_agent.serve.project_state import ProjectState
from git_agent.text import clip, spelled_out
from git_agent.views.attestations import WantedAttestation
from git_agent.write.file_diffs import file_diffs
from git_agent.write.gate_preview import GatePreview, GatePreviewBuilder
from git_agent.write.sheet import diff_lines, preview_lines

_KEPT = 100
_HUNK = re.compile(r"@@ -\d+,\d+ \+(\d+)")


@dataclass(frozen=True)
class QuestionSubject:
    found: Located
    preview: GatePreview
    noes: Sequence[No]
    stale: Stale | None
    obstacle: CannotRun | None
    """Why what it would allow cannot be shown. It can then be refused, but not approved."""

    @classmethod
    def read(cls, state: ProjectState, typed: str) -> Self:
        found, auditor = locate(state, typed), state.project.auditor
        decision = found.decision
        noes = noes_in(found.snapshot, found.authority).to_show(decision)
        if decision.status not in ("open", "approved"):
            return cls(found, GatePreview(), noes, None, None)
        tip, trunk = copies.commit_to_show(state.repo, found), state.repo.snapshot(auditor.trunk)
        stale = staleness(auditor, decision, tip) if tip else None
        builder = GatePreviewBuilder(state.repo, found.tally, None, trunk, tip)
        try:
            return cls(found, builder.preview(), noes, stale, None)
        except CannotRun as error:
            return cls(found, GatePreview(), noes, stale, error)

    @property
    def question(self) -> Question:
        return self.found.question

    @cached_property
    def lines(self) -> list[str]:
        lines = [*map(unstyle, preview_lines(self.question, self.preview))]
        lines += (f"  earlier no {spelled_out(str(no))}, at {no.statement.at}" for no in self.noes)
        return lines + ([f"  stale      {spelled_out(self.stale.cause)}"] if self.stale else [])


@dataclass(frozen=True)
class ReviewSubject:
    """An assertion that waits for an approver's word, and the code that the word would be for."""

    wanted: WantedAttestation
    place: Tip
    code_digest: str
    preview: GatePreview

    @classmethod
    def read(cls, state: ProjectState, name: str) -> Self:
        reviews = (one for one in state.inbox(None) if isinstance(one, WantedAttestation))
        wanted = next((one for one in reviews if review_name(one) == name), None)
        if wanted is None:
            raise UnknownId(f"{clip(name, 120)} waits for no review now")
        latest = wanted.tips[0]
        published = (one for one in wanted.tips if (one.kind, one.oid) == ("remote", latest.oid))
        place, repo = next(published, latest), state.repo
        fork, code = repo.snapshot(repo.merge_base(state.tip, place.oid)), repo.snapshot(place.oid)
        files = list(file_diffs(repo, versions_between(fork, code)))
        return cls(wanted, place, code.code_digest, GatePreview([], files))

    @cached_property
    def lines(self) -> list[str]:
        diffs = (unstyle(line) for file in self.preview.files for line in diff_lines(file))
        text = spelled_out(self.wanted.check.assertion.text)
        return [*diffs, f"  > {text}", f"  code       {self.code_digest}"]


Subject = QuestionSubject | ReviewSubject


def locate(state: ProjectState, typed: str) -> Located:
    """Return the question that an id means or, if several go by it, the latest.

    That is safe here, since the page shows all of it, and only what was shown can be signed.
    """
    try:
        return locating.locate(state.project, typed)
    except Refused:
        versions = [one.decision for one in locating.versions_of(state.project, typed)]
        if not versions:
            raise
        latest = max(versions, key=lambda one: instant(one.updated_at))
        return locating.locate(state.project, locating.pinned(latest))


def review_name(wanted: WantedAttestation) -> str:
    return f"{wanted.check.subject}/{wanted.check.assertion.id}"


class Changed(Refused):
    """The request is not the one that the approver has read."""

    def __init__(self, difference: Sequence[str]) -> None:
        super().__init__("nothing was signed, because the request has changed since it was shown")
        self.difference = difference


class Shown:
    """The subjects that pages have lately shown, each under the digest that its page holds."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def keep(self, subject: Subject) -> str:
        digest = sha256("\n".join(subject.lines))
        self._lines[digest] = self._lines.pop(digest, subject.lines)
        if len(self._lines) > _KEPT:
            del self._lines[next(iter(self._lines))]
        return digest

    def require_same(self, seen: str, subject: Subject) -> None:
        if self.keep(subject) != seen:
            before = self._lines.get(seen, subject.lines)
            raise Changed(list(difflib.unified_diff(before, subject.lines, lineterm="", n=2))[2:])


class DiffRow(NamedTuple):
    kind: str
    number: int | None
    """The line's number in the new file."""
    text: str


def diff_rows(lines: Sequence[str]) -> Iterator[DiffRow]:
    number = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            number = int(hunk[1]) - 1
        kind = {"+": "added", "-": "removed", " ": "context"}.get(line[:1], "hunk")
        is_in_new_file = kind in ("added", "context")
        number += is_in_new_file
        yield DiffRow(kind, number if is_in_new_file else None, line)
