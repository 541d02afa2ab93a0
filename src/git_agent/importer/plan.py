"""Plan the commit that an import would make."""

from collections.abc import Collection
from typing import NamedTuple

from git_agent.history.policy_history import before_init
from git_agent.importer.copies import Copies
from git_agent.importer.origin import Origin
from git_agent.importer.source import ParsedSource
from git_agent.importer.summary import FileRow, RecordRow, Summary
from git_agent.importer.triage import Triage, triage
from git_agent.records.import_manifest import ImportManifest, Terms
from git_agent.records.mission import Mission
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules.checker import check
from git_agent.rules.imports import IMPORT_UNAPPROVED, entry_for
from git_agent.write.draft import Draft


class ImportPlan(NamedTuple):
    after: Snapshot
    summary: Summary
    manifest: ImportManifest | None
    in_the_way: Collection[str]


def plan(draft: Draft, origin: Origin) -> ImportPlan:
    """Plan the import, leaving out each record that the checker would refuse."""
    parsed = origin.read()
    older = _as_init_found_it(draft) if origin.is_in_place else None
    refused: dict[str, str] = {}
    while True:
        planned = _attempt(draft.after, older, origin, parsed, refused)
        findings = check([draft.before], planned.after, Declaration(), draft.authority).findings
        more = {
            name: finding.cause
            for finding in findings
            if finding.rule is not IMPORT_UNAPPROVED
            for name in (finding.path, finding.record)
            if name not in refused
        }
        if not more:
            return planned
        refused |= more


def _as_init_found_it(draft: Draft) -> Snapshot:
    repo = draft.repo
    earlier = map(repo.snapshot, before_init(repo, [draft.tip]) if draft.tip else ())
    return next((one for one in earlier if not one.is_initialized), repo.snapshot(None))


def _attempt(
    here: Snapshot,
    older: Snapshot | None,
    origin: Origin,
    parsed: ParsedSource,
    refused: dict[str, str],
) -> ImportPlan:
    records = triage(parsed, here, older, refused)
    copies = Copies(here, origin, records, refused)
    for path, home in sorted(parsed.homes.items()):
        copies.add(path, home)
    after, manifest = here.with_files(copies.files).with_models(*records.models), None
    if copies.files or records.models or records.listed:
        manifest = _manifest(origin.name, records, after, copies.digests)
        after = after.with_models(manifest)
    taken = (*records.new, *records.adopted)
    summary = Summary(
        source=origin.name,
        digest=manifest.digest if manifest else None,
        converted=sorted(RecordRow.of(one.record, one.path, one.notes) for one in taken),
        present=sorted(records.present),
        kept=copies.kept,
        left=[FileRow(path, None, why) for path, why in sorted(copies.left.items())],
        missing=parsed.missing,
    )
    return ImportPlan(after, summary, manifest, copies.in_the_way)


def _manifest(
    source: str, records: Triage, after: Snapshot, files: dict[str, str]
) -> ImportManifest:
    missions = (one for one in records.listed.values() if isinstance(one, Mission))
    return ImportManifest(
        schema_version=1,
        source=source,
        records=[entry_for(id, one, after) for id, one in records.listed.items()],
        unfinished=[
            Terms(mission=mission, contract=after.contract(mission.id))
            for mission in missions
            if not mission.is_over
        ],
        files=files,
        notes=[f"{one.record.id}: {note}" for one in records.new for note in one.notes],
    )
