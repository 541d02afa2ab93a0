"""Find the files that an illegal change affects, and their last legal content."""

from collections.abc import Iterable, Iterator, Sequence

from git_agent.git.repository import Repository
from git_agent.history.merge_solver import Judge, MergeSolver, sides_of_merge
from git_agent.history.merge_versions import is_page, unit_of
from git_agent.records import layout
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.records.vote import Vote
from git_agent.rules.finding import Finding
from git_agent.rules.waitpoint import WAITPOINT_DECISION

Held = dict[str, File | None]


def hold(legal: Snapshot, actual: Snapshot, findings: Sequence[Finding], judge: Judge) -> Held:
    """Take files back until the rest is legal: a waitpoint falls with its forged approval."""
    held: Held = {}
    left = {
        p for p in legal.changed_paths(actual) if layout.place_of(p) or layout.must_be_folder(p)
    }
    while findings and (more := next(filter(None, _suspects(left, findings, actual)), None)):
        held |= {path: legal.file(path) for path in sorted(more)}
        left -= more
        findings = judge(actual.with_files(held))
    return held


def hold_merge(
    repo: Repository,
    parents: Sequence[tuple[str, Snapshot]],
    actual: Snapshot,
    findings: Sequence[Finding],
    judge: Judge,
) -> Held:
    """Return the legal content of an illegal merge's files.

    It comes from merging the parents properly, so that neither side's work is lost.
    """

    def beyond_a_step(candidate: Snapshot) -> list[Finding]:
        """Return the findings that a due step cannot mend, as it can a waitpoint that lags."""
        found = judge(candidate)
        joined = solver.chosen
        lags = WAITPOINT_DECISION
        return [one for one in found if one.rule is not lags or one.path not in joined]

    solver = MergeSolver(repo, sides_of_merge(repo, parents), actual)
    solver.settle(beyond_a_step)
    legal, at_fault = solver.result, {finding.path for finding in findings}
    return {
        path: legal.file(path)
        for path in actual.changed_paths(legal)
        if not is_page(path) or path in at_fault or not actual.file(path)
    }


def _suspects(left: set[str], findings: Iterable[Finding], actual: Snapshot) -> Iterator[set[str]]:
    """Yield growing sets of files to revert: those at fault first, votes and Markdown last."""
    paths = {finding.path for finding in findings}
    yield left & paths
    records = {path for path in left if not is_page(path) and not actual.load(Vote, path)}
    units = set(map(unit_of, paths))
    yield {path for path in records if unit_of(path) in units}
    yield records
    yield set(left)
