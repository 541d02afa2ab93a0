"""Judging commits one after another, and keeping the last legal content of every file.

A commit is judged from its parents' legal state to what it really holds. So an illegal change is
found again in each later commit until something mends it, and a repair is simply legal.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from git_agent.records import layout, trailers
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.records.tree import File, Folder
from git_agent.repo.commits import Commit, record_changes
from git_agent.repo.repository import Repository
from git_agent.rules import catalog
from git_agent.rules.authority import Authority
from git_agent.rules.catalog import Scope
from git_agent.rules.checker import Report, check
from git_agent.rules.finding import Finding

AuthorityOf = Callable[[str, Snapshot], Authority]
"""Who governs a commit, given the snapshot whose policy its own history offers."""
IsPublished = Callable[[str, str, File | None], bool]
"""Whether a commit only carries a version of a path that the default branch already took."""

_NEED_SIGNATURES = (
    catalog.VERDICT_UNSIGNED,
    catalog.MILESTONE_WAIVER,
    catalog.WAITPOINT_RELEASE,
    catalog.WAITPOINT_CANCEL,
    catalog.UNREVIEWED,
    catalog.IMPORT_UNAPPROVED,
)


@dataclass(frozen=True)
class State:
    actual: Snapshot
    legal: Snapshot
    held: Mapping[str, File | None] = field(default_factory=dict)
    """The files that are illegally changed, each with its last legal content."""
    standing: Sequence[Finding] = ()
    """Each with the commit that brought it."""

    @classmethod
    def assumed_legal(cls, snapshot: Snapshot) -> "State":
        return cls(snapshot, snapshot)


@dataclass(frozen=True)
class Judged:
    commit: Commit
    parents: Sequence[State]
    state: State
    changed: Mapping[str, File | None]
    """Against the first parent."""
    report: Report | None = None
    """None where there was nothing to judge."""


@dataclass(frozen=True)
class Replay:
    repo: Repository
    authority_of: AuthorityOf
    is_published: IsPublished = lambda commit, path, file: False

    def run(self, commits: Sequence[Commit]) -> Iterator[Judged]:
        """Parents come first. A parent that is not among the commits is taken to be legal."""
        states: dict[str, State] = {}
        children_left = Counter(parent for commit in commits for parent in commit.parents)
        pairs = zip(commits, record_changes(self.repo.git, commits), strict=True)
        for commit, changed in self.repo.progress("Checking commits", pairs, len(commits)):
            parents = [states.get(oid) or self._boundary(oid) for oid in commit.parents or [None]]
            judged = self._judge(commit, parents, changed)
            if children_left[commit.oid]:
                states[commit.oid] = judged.state
            for oid in commit.parents:
                children_left[oid] -= 1
                if not children_left[oid]:
                    states.pop(oid, None)
            yield judged

    def _boundary(self, commit: str | None) -> State:
        return State.assumed_legal(self.repo.snapshot(commit))

    def _judge(
        self, commit: Commit, parents: list[State], changed: Mapping[str, File | None]
    ) -> Judged:
        root = Folder(self.repo.store, commit.tree)
        actual, declared = (
            parents[0].actual.with_files(changed, root),
            trailers.parse(commit.message),
        )
        # What a branch from before `init` holds was never judged, so it excuses nothing.
        counted = [parent for parent in parents if parent.legal.is_initialized]
        if not counted and not actual.is_initialized:
            return Judged(commit, parents, State.assumed_legal(actual), changed)
        if len(parents) == 1 and not changed and declared == Declaration():
            state = _state(actual, parents[0].held, parents[0].standing)
            return Judged(commit, parents, state, changed)

        before = [parent.legal for parent in counted or parents[:1]]
        authority = self.authority_of(commit.oid, _governing(before, actual))
        report = check(before, actual, declared, authority)
        findings = self._findings(commit, report)
        held = self._hold(commit, before, actual, authority, findings)
        standing = [
            *_unretracted(parents, declared),
            *(_attributed(finding, commit, parents, actual) for finding in findings),
        ]
        return Judged(commit, parents, _state(actual, held, standing), changed, report)

    def _findings(self, commit: Commit, report: Report) -> list[Finding]:
        after = report.changes[0].after
        return [
            finding
            for finding in dict.fromkeys([*report.findings, *_unsigned_side(report)])
            if finding.rule.scope in (Scope.FORWARD, Scope.MESSAGE)
            or not self.is_published(commit.oid, finding.path, after.file(finding.path))
        ]

    def _hold(
        self,
        commit: Commit,
        before: list[Snapshot],
        actual: Snapshot,
        authority: Authority,
        findings: list[Finding],
    ) -> dict[str, File | None]:
        """Take files back until the rest is legal: a waitpoint falls with its forged approval."""
        held: dict[str, File | None] = {}
        while findings := [one for one in findings if one.rule.scope is not Scope.MESSAGE]:
            candidate = actual.with_files(held)
            more = {one.path: before[one.parent].file(one.path) for one in findings}
            more = {
                p: file for p, file in more.items() if p not in held and candidate.file(p) != file
            }
            if not more:
                return _everything(before[0], actual)
            held |= more
            report = check(before, actual.with_files(held), Declaration(), authority)
            findings = self._findings(commit, report)
        return held


def _state(actual: Snapshot, held: Mapping[str, File | None], standing: Sequence[Finding]) -> State:
    return State(actual, actual.with_files(held) if held else actual, held, standing)


def _everything(legal: Snapshot, actual: Snapshot) -> dict[str, File | None]:
    paths = legal.changed_paths(actual)
    return {p: legal.file(p) for p in paths if layout.place_of(p) or layout.must_be_folder(p)}


def _governing(parents: list[Snapshot], after: Snapshot) -> Snapshot:
    """A merge answers to the policy that it keeps, and `init` to the one that it brings."""
    kept = (one for one in parents if one.file(layout.POLICY) == after.file(layout.POLICY))
    return next(kept, parents[0]) if parents[0].is_initialized else after


def _unsigned_side(report: Report) -> Iterator[Finding]:
    """A side that left before the first approver must show signatures for what it brings."""
    signs = [bool(c.before.policy and c.before.policy.needs_signatures) for c in report.changes]
    if any(signs) and not all(signs):
        index = signs.index(True)
        change = report.changes[index]
        alone = check([change.before], change.after, Declaration(), change.authority)
        yield from (replace(f, parent=index) for f in alone.findings if f.rule in _NEED_SIGNATURES)


def _unretracted(parents: Sequence[State], declared: Declaration) -> list[Finding]:
    """A pushed message cannot be edited, so its fault stands until a later commit owns up."""
    inherited = {(one, one.commit): one for parent in parents for one in parent.standing}
    return [
        finding
        for finding in inherited.values()
        if finding.rule.scope is Scope.MESSAGE and finding.commit not in declared.retracted
    ]


def _attributed(
    finding: Finding, commit: Commit, parents: Sequence[State], actual: Snapshot
) -> Finding:
    if finding.rule.scope is not Scope.MESSAGE:
        for parent in parents:
            is_untouched = parent.actual.file(finding.path) == actual.file(finding.path)
            if is_untouched and finding in parent.standing:
                earlier = parent.standing[parent.standing.index(finding)]
                return replace(finding, commit=earlier.commit)
    return replace(finding, commit=commit.oid)
