"""Place findings on the lines of the change under review."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from git_agent.git.changed_lines import ChangedFile, Span, changed_files
from git_agent.git.repository import Repository
from git_agent.records import layout
from git_agent.records.model import sha256
from git_agent.review.advice import AUTHORISED_CHANGE, MERGE_CONFLICT, STANDING_DECISION
from git_agent.rules.finding import Finding, Lines
from git_agent.rules.merge_gate import MERGE_GATE
from git_agent.rules.rule import Rule, Scope

Level = Literal["error", "warning", "notice"]
LEVELS: tuple[Level, ...] = get_args(Level)
_NOTICES = (AUTHORISED_CHANGE, STANDING_DECISION)
_TOP = Span(1, 1)


def level_of(rule: Rule) -> Level:
    if rule.scope is not Scope.ADVICE:
        return "error"
    return "notice" if rule in _NOTICES else "warning"


@dataclass(frozen=True)
class Annotation:
    finding: Finding
    path: str
    """A file that HEAD has. It is not the finding's own where the change removes that one."""
    spans: list[Span]
    fingerprint: str

    @property
    def level(self) -> Level:
        return level_of(self.finding.rule)

    @property
    def span(self) -> Span:
        return self.spans[0]

    def as_json(self) -> dict[str, object]:
        return self.finding.as_json() | {
            "level": self.level,
            "path": self.path,
            "line": self.span.first,
            "lines": [list(span) for span in self.spans],
            "fingerprint": self.fingerprint,
        }


class Annotator:
    def __init__(self, repo: Repository, fork_point: str, head: str) -> None:
        self._git, self._range = repo.git, (fork_point, head)
        self._head = repo.snapshot(head)
        self._lines = Lines(self._head)

    def annotate(self, findings: Iterable[Finding]) -> list[Annotation]:
        """Place each finding. Errors come first, since a forge may cut the list off."""
        seen: Counter[tuple[str, ...]] = Counter()
        annotations = []
        for one in sorted(findings, key=_order):
            # No commit id, line or wording goes in, so a rebase changes no fingerprint.
            identity = one.rule.id, one.path, one.record, one.key
            seen[identity] += 1
            fingerprint = sha256(ascii((*identity, seen[identity])))
            annotations.append(Annotation(one, *self._place(one), fingerprint))
        return annotations

    @cached_property
    def _changed(self) -> dict[str, ChangedFile]:
        return changed_files(self._git, *self._range)

    def _place(self, finding: Finding) -> tuple[str, list[Span]]:
        path, is_present = finding.path, self._head.tree.file(finding.path)
        if is_present and not layout.is_code(path) and finding.rule is not MERGE_CONFLICT:
            return path, [self._in_record(finding)]
        if changed := self._changed.get(path):
            return changed.path, changed.spans or [_TOP]
        if is_present:
            return path, [_TOP]
        if self._head.is_initialized:
            is_gated = finding.rule in (MERGE_GATE, AUTHORISED_CHANGE)
            line = self._lines.of_key(layout.POLICY, "", "protect") if is_gated else 1
            return layout.POLICY, [Span(line, line)]
        return self._any_file or path, [_TOP]

    @cached_property
    def _any_file(self) -> str | None:
        changed = min((file.path for file in self._changed.values()), default=None)
        return changed or min((path for path, _ in self._head.tree.files()), default=None)

    def _in_record(self, finding: Finding) -> Span:
        """Find the line in HEAD. The checker counted lines in the merge or an older commit."""
        if finding.path == layout.POLICY and finding.rule.scope is Scope.MESSAGE:
            return _TOP
        problem = self._head.problem(finding.path)
        line = problem.line if problem else self._lines.of(finding)
        return Span(line, line)


def _order(finding: Finding) -> tuple[int, str, str, str, str]:
    rank = LEVELS.index(level_of(finding.rule))
    return rank, finding.path, finding.record, finding.rule.id, finding.cause
