"""Look up the objections to many decisions at once, from the cache.

The answers are those of `ApprovalStatus`, less what takes a comparison of code: whether a merge or
a release has gone stale, or has landed. The models are imported only for an answer that is missing.
"""

import hashlib
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from git_agent.board.layout import ANY_TOPIC, BINDING, TOPICS
from git_agent.history.project import ProjectView
from git_agent.names import ROOT
from git_agent.records.tree import Folder
from git_agent.rules.objection import Objection

if TYPE_CHECKING:
    from git_agent.history.objection_facts import ObjectionFacts


class _Side(NamedTuple):
    """The legal files of one commit that an answer may depend on."""

    tip: str
    files: Folder

    def name_of(self, path: str) -> str:
        """Name the content at a path under .agent. A folder that was mended has no object id."""
        node = self.files.find(f"{ROOT}/{path}")
        return "-" if node is None else node.oid or self.tip


class Objections:
    """Cached objections. Each key names what it depends on, so a new vote outdates few of them."""

    def __init__(self, project: ProjectView, tip: str, now: datetime) -> None:
        self._project, self._tip, self._now = project, tip, now
        self._on_topic = cache(lambda topic: project.board.version_of(TOPICS, topic))

    def to(self, ids: Iterable[str]) -> dict[str, list[Objection]]:
        """Return the objections to each of these decisions that the commit holds."""
        periods = self.recall("objections", ids, lambda ids: self._facts.periods(ids))
        return {id: self._at_present(own) for id, own in periods.items()}

    def recall(
        self, kind: str, ids: Iterable[str], work_out: Callable[[list[str]], list[Any]]
    ) -> dict[str, Any]:
        """Return a fact about each decision, which may depend on its votes and on the policy."""
        folder = self._own.files.folder(f"{ROOT}/decisions")
        versions = {id: file.oid for id in ids if (file := folder.file(f"{id}.json"))}
        subjects = self._recall("subject", versions, lambda ids: self._facts.subjects(ids))
        inputs = {id: self._inputs(id, *subject) for id, subject in subjects.items()}
        return self._recall(kind, inputs, work_out)

    def _at_present(self, periods: list[Any]) -> list[Objection]:
        (_, present), *later = periods
        for start, found in later:
            if self._now >= datetime.fromisoformat(start):
                present = found
        return [Objection(*one) for one in present]

    def _inputs(self, id: str, topic: str, paths: list[str], proposal: str | None) -> object:
        noes = [by_topic.get(topic) for by_topic in self._noes]
        stored = [side.name_of(path) for side in self._sides for path in paths]
        code = proposal and self._code.file(proposal)
        return self._governance, noes, stored, code, self._on_board(id, topic)

    def _on_board(self, id: str, topic: str) -> object:
        board = self._project.board
        if not board.exists:
            return None
        own = [board.version_of(kind, id) for kind in BINDING]
        return self._is_counted, own, self._on_topic(topic), self._on_topic(ANY_TOPIC)

    @cached_property
    def _is_counted(self) -> bool:
        return self._project.counts_votes_at(self._tip)

    def _recall(
        self, kind: str, inputs: dict[str, Any], work_out: Callable[[list[str]], list[Any]]
    ) -> dict[str, Any]:
        """Return a fact for each name, which is worked out again when its inputs change."""
        names = {f"{kind} {_digest(name, its)}": name for name, its in inputs.items()}
        facts = self._project.cache.recall(
            list(names), lambda missing: work_out([names[key] for key in missing])
        )
        return dict(zip(names.values(), facts, strict=True))

    @cached_property
    def _own(self) -> _Side:
        return _Side(self._tip, self._project.legal_files(self._tip))

    @cached_property
    def _code(self) -> Folder:
        return Folder(self._project.repo.store, self._tip)

    @cached_property
    def _sides(self) -> list[_Side]:
        trunk, (_, trunk_governs) = self._project.trunk, self._governance
        if not (trunk and trunk_governs):
            return [self._own]
        is_own = trunk == self._tip
        return [self._own, self._own if is_own else _Side(trunk, self._project.legal_files(trunk))]

    @cached_property
    def _governance(self) -> tuple[str, bool]:
        project, tips = self._project, filter(None, (self._tip, self._project.trunk))
        inputs = {"policies": [(project.policy_since(c), not project.unrepaired(c)) for c in tips]}
        found = self._recall("governance", inputs, lambda _: [self._facts.governance()])
        digest, trunk_governs = found["policies"]
        return digest, trunk_governs

    @cached_property
    def _noes(self) -> list[dict[str, str]]:
        """Return, for each side, a digest of its noes on each topic."""
        return [self._noes_of(side) for side in self._sides]

    def _noes_of(self, side: _Side) -> dict[str, str]:
        inputs = {"verdicts": side.name_of("verdicts")}
        found = self._recall("noes", inputs, lambda _: [self._facts.noes(side.tip)])
        return dict(found["verdicts"])

    @cached_property
    def _facts(self) -> "ObjectionFacts":
        from git_agent.history.objection_facts import ObjectionFacts

        return ObjectionFacts(self._project, self._tip)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
