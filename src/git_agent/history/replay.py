"""Judge commits one after another, and keep the last legal content of every file.

A commit is judged from its parents' legal state to what it really holds. So an illegal change is
found again in each later commit until something mends it, and a repair is simply legal.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from git_agent.git.commits import Commit, record_changes
from git_agent.git.repository import Repository
from git_agent.history.foreign_parents import foreign_parents
from git_agent.history.state import State
from git_agent.records import layout, resolve_notes, trailers
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.records.tree import File, Folder
from git_agent.rules.checker import Report, check
from git_agent.rules.finding import Finding
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.message import FALSE_TRAILER
from git_agent.rules.rule import Scope

_COMMITS_AHEAD = 64

AuthorityOf = Callable[[str, Snapshot], GoverningPolicy]
"""Who governs a commit, given the snapshot whose policy its own history offers."""
IsPublished = Callable[[Commit, Finding, Snapshot], bool]
"""Whether a commit only carries a version that the default branch already took."""


class JudgedCommit(NamedTuple):
    commit: Commit
    parents: Sequence[State]
    state: State
    changed: Mapping[str, File | None]
    """Against the first parent."""
    report: Report | None = None
    """None where there was nothing to judge."""
    foreign: Collection[str] = ()
    """The parents that belong to another project."""


class Replay(NamedTuple):
    repo: Repository
    authority_of: AuthorityOf
    is_published: IsPublished = lambda commit, finding, after: False
    joins_projects: bool = False
    """Whether a merge takes in the records of another project, as release 0.1.0 required."""

    def run(self, commits: Sequence[Commit]) -> Iterator[JudgedCommit]:
        """Judge commits, given parents first. A parent that is not among them counts as legal."""
        return iter(self.repo.progress("Checking commits", self._judge_all(commits), len(commits)))

    def _judge_all(self, commits: Sequence[Commit]) -> Iterator[JudgedCommit]:
        """Yield each commit's judgement.

        After a merge with another project, history is legal if it either left that project's
        records behind or took them in. The second reading is replayed only where the first fails.
        """
        joined: Iterator[JudgedCommit] | None = None
        states: dict[str, State] = {}
        children_left = Counter(parent for commit in commits for parent in commit.parents)
        pairs = zip(commits, self._read_ahead(record_changes(self.repo.git, commits)), strict=True)
        for commit, changed in pairs:
            parents = [states.get(oid) or self._boundary(oid) for oid in commit.parents]
            judged = self._judge(commit, parents or [self._boundary(None)], changed)
            if judged.foreign and not joined:
                joined = self._replace(joins_projects=True)._judge_all(commits)
            if joined and judged.state.unrepaired:
                other = next(one for one in joined if one.commit is commit)
                judged = judged if other.state.unrepaired else other
            if children_left[commit.oid]:
                states[commit.oid] = judged.state
            for oid in commit.parents:
                children_left[oid] -= 1
                if not children_left[oid]:
                    states.pop(oid, None)
            yield judged

    def _read_ahead(
        self, changes: Iterator[dict[str, File | None]]
    ) -> Iterator[dict[str, File | None]]:
        """Load the changed files in batches, since a request per commit is slow."""
        while batch := list(islice(changes, _COMMITS_AHEAD)):
            files = ((path, file) for changed in batch for path, file in changed.items() if file)
            self.repo.blob_cache.prefetch(files)
            yield from batch

    def _boundary(self, commit: str | None) -> State:
        return State.assumed_legal(self.repo.snapshot(commit))

    def _judge(
        self, commit: Commit, parents: list[State], changed: Mapping[str, File | None]
    ) -> JudgedCommit:
        root = Folder(self.repo.store, commit.tree)
        actual, declared = (
            parents[0].actual.with_files(changed, root),
            trailers.parse(commit.message),
        )
        # What a branch from before `init` holds was never judged, so it excuses nothing.
        sides = [(oid, one.legal) for oid, one in zip(commit.parents, parents, strict=False)]
        foreign = self._foreign(commit, actual, dict(sides)) if len(sides) > 1 else set()
        if foreign:
            own = zip(commit.parents, parents, strict=True)
            parents = [self._boundary(None) if oid in foreign else one for oid, one in own]
        sides = [
            (oid, legal) for oid, legal in sides if legal.is_initialized and oid not in foreign
        ]
        if not sides and not actual.is_initialized:
            return JudgedCommit(commit, parents, State.assumed_legal(actual), changed)
        if len(parents) == 1 and not changed and declared == Declaration():
            state = _state(actual, parents[0].held, parents[0].unrepaired, parents[0].unsettled)
            return JudgedCommit(commit, parents, state, changed)

        before = [legal for _, legal in sides] or [parents[0].legal]
        authority = self.authority_of(commit.oid, _governing(before, actual))
        report = check(before, actual, declared, authority)
        if (upheld := _upheld(report, commit.message, parents)) != declared:
            report = check(before, actual, upheld, authority)

        def judge(candidate: Snapshot) -> list[Finding]:
            return self._findings(commit, check(before, candidate, Declaration(), authority))

        findings = [
            _attributed(one, commit, parents, actual) for one in self._findings(commit, report)
        ]
        faults = [one for one in findings if one.rule.scope is not Scope.MESSAGE]
        unsettled = _still_unsettled(parents, actual, declared)
        held: dict[str, File | None] = {}
        if faults:
            from git_agent.history.last_legal import hold, hold_merge

            if len(sides) > 1:
                held = hold_merge(self.repo, sides, actual, faults, judge)
                unsettled += filter(judge(actual.with_files(held)).__contains__, faults)
            else:
                held = hold(before[0], actual, faults, judge)
        unrepaired = _distinct([*_unretracted(parents, declared), *unsettled, *findings])
        state = _state(actual, held, unrepaired, unsettled)
        return JudgedCommit(commit, parents, state, changed, report, foreign)

    def _foreign(self, merge: Commit, result: Snapshot, parents: dict[str, Snapshot]) -> set[str]:
        def governing_project() -> str:
            return self.authority_of(merge.oid, result).policy.project

        if self.joins_projects:
            return set()
        return foreign_parents(self.repo, merge.oid, result, parents, governing_project)

    def _findings(self, commit: Commit, report: Report) -> list[Finding]:
        after = report.changes[0].after
        return [one for one in report.findings if not self.is_published(commit, one, after)]


def _state(
    actual: Snapshot,
    held: Mapping[str, File | None],
    unrepaired: Sequence[Finding],
    unsettled: Sequence[Finding],
) -> State:
    return State(actual, actual.with_files(held) if held else actual, held, unrepaired, unsettled)


def _governing(parents: list[Snapshot], after: Snapshot) -> Snapshot:
    """Return the snapshot whose policy judges a commit.

    For a merge that is the parent whose policy it keeps, and for `init` the commit itself.
    """
    kept = (one for one in parents if one.file(layout.POLICY) == after.file(layout.POLICY))
    return next(kept, parents[0]) if parents[0].is_initialized else after


def _upheld(report: Report, message: str, parents: Sequence[State]) -> Declaration:
    """Return the trailers without those that a squashed branch had already given up.

    A squash repeats every message, so it holds the trailers that `resolve` overruled and those
    that `repair` retracted. Their records' steps are inferred, as if the forge had dropped them.
    """
    declared = report.declared
    false = {one.record for one in report.findings if one.rule is FALSE_TRAILER}
    at_fault = {one.commit for parent in parents for one in parent.unrepaired}
    if set(declared.retracted) - at_fault:
        # The retracted commit is gone, and a forge's message does not say which lines were its.
        declared = declared._replace(malformed=())
    elif false:
        false &= resolve_notes.settled_ids(message)
    return declared._replace(steps=tuple(one for one in declared.steps if one.id not in false))


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    return list({(one, one.commit): one for one in findings}.values())


def _unretracted(parents: Sequence[State], declared: Declaration) -> list[Finding]:
    """Report a bad trailer until a later `Agent-Retract` names its commit."""
    return [
        finding
        for parent in parents
        for finding in parent.unrepaired
        if finding.rule.scope is Scope.MESSAGE and finding.commit not in declared.retracted
    ]


def _still_unsettled(
    parents: Sequence[State], actual: Snapshot, declared: Declaration
) -> list[Finding]:
    """Return a merge's findings whose files no commit has changed since.

    They are carried forward, since judging a later commit would not find them again.
    """
    inherited = [(one, parent) for parent in parents for one in parent.unsettled]
    taken_up = {f.commit for f, p in inherited if p.actual.file(f.path) != actual.file(f.path)}
    return _distinct(
        one for one, _ in inherited if one.commit not in {*taken_up, *declared.retracted}
    )


def _attributed(
    finding: Finding, commit: Commit, parents: Sequence[State], actual: Snapshot
) -> Finding:
    if finding.rule.scope is not Scope.MESSAGE:
        for parent in parents:
            is_untouched = parent.actual.file(finding.path) == actual.file(finding.path)
            if is_untouched and finding in parent.unrepaired:
                earlier = parent.unrepaired[parent.unrepaired.index(finding)]
                return replace(finding, commit=earlier.commit)
    return replace(finding, commit=commit.oid)
