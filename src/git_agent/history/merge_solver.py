"""Find the best result of a merge that the checker accepts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from git_agent.git.commits import record_changes, walk
from git_agent.git.repository import Repository
from git_agent.history import merge_versions
from git_agent.history.merge_fields import Sides
from git_agent.history.merge_versions import MergeVersion, unit_of
from git_agent.records import layout
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Finding
from git_agent.rules.redaction import redacted, redactions_made
from git_agent.rules.rule import Scope

Judge = Callable[[Snapshot], list[Finding]]


@dataclass
class MergeSolver:
    """A search that starts from git's or a person's merge, and changes only records at fault."""

    repo: Repository
    sides: Sides
    start: Snapshot
    last_legal: Sequence[Snapshot] = ()
    """The parents without their illegal changes, for when neither side will do as it is."""
    chosen: dict[str, MergeVersion] = field(default_factory=dict)
    _untried: dict[str, Iterator[MergeVersion]] = field(default_factory=dict)
    _objections: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Otherwise a text and its redacted form would be joined as two, and the secret come back.
        made = [*redactions_made(self.sides.kept), *redactions_made(self.sides.other)]
        self.sides = Sides(*(redacted(side, made) for side in self.sides))

    @property
    def result(self) -> Snapshot:
        files = {path: file for one in self.chosen.values() for path, file in one.files.items()}
        return self.start.with_files(files)

    @property
    def notes(self) -> list[Note]:
        return [note for unit in sorted(self.chosen) for note in self.chosen[unit].notes]

    def join(self, units: Iterable[str]) -> None:
        for unit in units:
            self._try_next(unit, "")

    def settle(self, judge: Judge) -> list[Finding]:
        """Choose a version of each record, and return the findings that no choice avoids.

        A record with such a finding gets the version that does least harm.
        """
        least: dict[str, tuple[tuple[int, int], MergeVersion]] = {}
        exhausted: set[str] = set()
        while units := _by_unit(findings := judge(self.result), exhausted):
            for unit, faults in units.items():
                # Going back on one parent is better than taking a step that nobody may take.
                harm = sum(one.rule.scope is not Scope.FORWARD for one in faults), len(faults)
                if unit in self.chosen and (unit not in least or harm < least[unit][0]):
                    least[unit] = harm, self.chosen[unit]
                if not self._try_next(unit, faults[0].cause):
                    exhausted.add(unit)
                    self.chosen[unit] = least[unit][1]
        return findings

    def _try_next(self, unit: str, objection: str) -> bool:
        self._objections.setdefault(unit, []).append(objection)
        version = next(self._untried.setdefault(unit, self._versions(unit)), None)
        if version:
            strays = dict.fromkeys(merge_versions.files_of(unit, self.start))
            self.chosen[unit] = version._replace(files={**strays, **version.files})
        return version is not None

    def _versions(self, unit: str) -> Iterator[MergeVersion]:
        yield from merge_versions.joined(self.repo, unit, self.sides)
        _, objection, *_ = self._objections[unit]
        sides = [(self.sides.kept, "preferred side's"), (self.sides.other, "other side's")]
        for side, whose in [*sides, *((one, "last legal") for one in self.last_legal)]:
            note = Note(
                merge_versions.name_of(unit), f"kept the {whose} version, since {objection}"
            )
            yield MergeVersion(merge_versions.one_sided(self.repo, unit, self.sides, side), [note])


def sides_of_merge(repo: Repository, parents: Sequence[tuple[str, Snapshot]]) -> Sides:
    """Return a merge's two sides, preferring the first parent. An octopus is joined in turn."""
    (first, kept), *others = parents
    sides = None
    for commit, other in others:
        if sides:
            solver = MergeSolver(repo, sides, kept)
            solver.join(differing_units(sides))
            kept = solver.result
        sides = Sides(_common_ground(repo, first, commit), kept, other)
    assert sides is not None
    return sides


def differing_units(sides: Sides) -> set[str]:
    return {
        unit_of(path) for path in sides.kept.changed_paths(sides.other) if layout.place_of(path)
    }


def _common_ground(repo: Repository, one: str, other: str) -> Snapshot:
    """Return the merge base, with any later version that both sides held, as after a squash."""
    ours, theirs = (
        [
            version
            for changes in record_changes(repo.git, list(walk(repo.git, [tip], [known])))
            for version in changes.items()
        ]
        for tip, known in ((one, other), (other, one))
    )
    shared = dict(filter(set(ours).__contains__, theirs))
    return repo.snapshot(repo.merge_base(one, other)).with_files(shared)


def _by_unit(findings: Iterable[Finding], exhausted: set[str]) -> dict[str, list[Finding]]:
    """Group findings by the record that they are about.

    Decisions first, since a waitpoint or a waiver may be at fault only because of them.
    """
    units: dict[str, list[Finding]] = {}
    for finding in findings:
        if unit_of(finding.path) not in exhausted:
            units.setdefault(unit_of(finding.path), []).append(finding)
    first = {
        unit: found for unit, found in units.items() if merge_versions.name_of(unit)[:2] == "D-"
    }
    return first or units
