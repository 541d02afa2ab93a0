"""The commit that an import would make."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from git_agent.actions.draft import Draft
from git_agent.actions.imports.origin import ORIGINALS, Origin
from git_agent.actions.imports.summary import FileRow, RecordRow, Summary
from git_agent.errors import Refused
from git_agent.importing.credentials import line_with_credential
from git_agent.importing.source import Conversion, Reading
from git_agent.records import layout
from git_agent.records.codec import Unreadable
from git_agent.records.contract import Contract
from git_agent.records.import_manifest import ImportManifest, Terms
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Model, Record
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.records.tree import File
from git_agent.rules import catalog
from git_agent.rules.checker import check
from git_agent.rules.imports import entry_for
from git_agent.text import command

# So that no line-end conversion touches the copies.
_ATTRIBUTES = f"{ORIGINALS}/.gitattributes"


@dataclass
class Plan:
    after: Snapshot
    summary: Summary
    manifest: ImportManifest | None = None
    in_the_way: set[str] = field(default_factory=set)
    """The source's own files at paths that the commit writes. It keeps all their content."""


def plan(draft: Draft, origin: Origin) -> Plan:
    """A record that the checker would refuse is kept as a file, and the rest go in."""
    reading = origin.read()
    refused: dict[str, str] = {}
    while True:
        planned = _Planner(draft.after, origin, reading, refused).plan()
        findings = check([draft.before], planned.after, Declaration(), draft.authority).findings
        more = {
            path: finding.cause
            for finding in findings
            if finding.rule is not catalog.IMPORT_UNAPPROVED
            for path in (finding.path, finding.record)
            if path not in refused
        }
        if not more:
            return planned
        refused |= more


class _Planner:
    def __init__(
        self, here: Snapshot, origin: Origin, reading: Reading, refused: dict[str, str]
    ) -> None:
        self._here, self._origin, self._reading, self._refused = here, origin, reading, refused
        self._plan = Plan(here, Summary(origin.name, missing=reading.missing))
        self._reasons = dict(reading.reasons)
        self._models: list[Model] = []
        self._new: list[Conversion] = []
        self._files: dict[str, File | None] = {}
        self._digests: dict[str, str] = {}
        manifests = here.all(ImportManifest)
        self._copied = {pair for manifest in manifests for pair in manifest.files.items()}

    def plan(self) -> Plan:
        self._sort_records()
        for path, home in sorted(self._reading.homes.items()):
            try:
                self._keep(path, home)
                self._reasons.pop(path, None)
            except Unreadable as problem:
                self._reasons[path] = problem.cause
        summary = self._plan.summary
        summary.left = [FileRow(path, None, why) for path, why in sorted(self._reasons.items())]
        if self._models or self._files:
            self._finish()
        return self._plan

    def _sort_records(self) -> None:
        """Into those that are here already, those that cannot come in, and the new."""
        here, summary = self._here, self._plan.summary
        places = ((path, layout.place_of(path)) for path, _ in here.records.files())
        paths = {
            p.id.lower(): path for path, p in places if p and issubclass(p.model or Model, Record)
        }
        claimed: dict[str, str] = {}
        # Of two files with one id, the one that is named after it wins.
        for one in sorted(
            self._reading.conversions, key=lambda c: f"/{c.record.id}." not in c.path
        ):
            record, key = one.record, one.record.id.lower()
            models = [record, *([one.contract] if one.contract else [])]
            names = (record.id, *map(layout.path_of, models))
            refusal = next((self._refused[name] for name in names if name in self._refused), None)
            if key in paths and (existing := here.load(Record, paths[key])):
                summary.present.append(_row(one, existing, self._differences(one, existing)))
                is_adopted = self._origin.is_in_place and not refusal
                if one.contract and is_adopted and not here.load(Contract, names[-1]):
                    self._models.append(one.contract)
            elif refusal or key in claimed:
                self._reasons[one.path] = refusal or f"{claimed[key]} has the same id"
            else:
                claimed[key] = one.path
                self._new.append(one)
                self._models += models
                summary.converted.append(_row(one, record, one.notes))
        for rows in (summary.converted, summary.present):
            rows.sort(key=lambda row: (row.kind, row.path))

    def _differences(self, one: Conversion, existing: Record) -> list[str]:
        if existing.id not in self._here.imported:
            is_same = existing == one.record or self._origin.is_in_place
            return [] if is_same else ["another record has this id here, so it was not imported"]
        successor = getattr(one.record, "superseded_by_decision_id", None)
        if successor and existing.state != "superseded":
            supersede = command("decision", "supersede", existing.id, "--by", successor)
            return [f"the source has superseded it since; to follow: {supersede}"]
        now = {id: record.state for id, record in _parts(existing)}
        return [
            f"{id} is {record.state} in the source; an import never changes a record that is here"
            for id, record in _parts(one.record)
            if record.state not in (now.get(id), getattr(self._here.imported.get(id), "status", ""))
        ]

    def _keep(self, path: str, home: str | None) -> None:
        here, origin = self._here, self._origin
        own = f"{layout.ROOT}/{path}" if origin.is_in_place else None
        if own and here.file(own) and (own == home or isinstance(here.parse(own), Model)):
            return
        content = origin.folder.read(path)
        digest, file = hashlib.sha256(content).hexdigest(), here.shelf.add(content)
        if (path, digest) in self._copied or (home and here.file(home) == file):
            return
        if not (own and here.file(own) == file) and (line := line_with_credential(content)):
            cause = f"{origin.name}/{path}:{line} holds what looks like a credential"
            raise Refused(f"{cause}, so nothing was written", "take it out, and import again")
        at = home if home and (home == own or self._is_free(home)) else origin.original_of(path)
        if own and not (here.file(own) and own in self._refused):
            self._files.setdefault(own, None)
            self._plan.in_the_way.add(own)
        self._files[at], self._digests[path] = file, digest
        reason = self._reasons.get(
            path, "a page" if at == home and at.endswith(".md") else "the original"
        )
        self._plan.summary.kept.append(FileRow(path, at, reason))

    def _is_free(self, home: str) -> bool:
        """Another project's pages do not belong in a mission of ours that has the same id."""
        mission = home.split("/")[2] if home.startswith(f"{layout.ROOT}/missions/") else None
        is_foreign = self._here.mission(mission) and mission not in self._here.imported
        is_taken = self._here.file(home) or self._origin.lies_on_disk(home) or home in self._files
        return not is_foreign and not is_taken and home not in self._refused

    def _finish(self) -> None:
        here = self._here
        if any(path.startswith(ORIGINALS) for path in self._files) and not here.file(_ATTRIBUTES):
            self._files[_ATTRIBUTES] = here.shelf.add(b"* -text -filter\n")
        after = here.with_files(self._files).with_models(*self._models)
        missions = (one.record for one in self._new if isinstance(one.record, Mission))
        manifest = ImportManifest(
            schema_version=1,
            source=self._origin.name,
            records=[entry_for(*part, after) for one in self._new for part in _parts(one.record)],
            unfinished=[
                Terms(mission=mission, contract=after.contract(mission.id))
                for mission in missions
                if not mission.lifecycle.is_final(mission.status)
            ],
            files=self._digests,
            notes=[f"{one.record.id}: {note}" for one in self._new for note in one.notes],
        )
        self._plan.after, self._plan.manifest = after.with_models(manifest), manifest
        self._plan.summary.digest = manifest.digest


def _parts(record: Record) -> Iterator[tuple[str, Record]]:
    yield record.id, record
    if isinstance(record, Mission):
        yield from ((qualified(record.id, one.id), one) for one in record.milestones)


def _row(one: Conversion, record: Record, notes: list[str]) -> RecordRow:
    return RecordRow(record.id, record.lifecycle.kind, record.state, one.path, notes)
