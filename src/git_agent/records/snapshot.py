"""The state of a project at one commit, or at one that is about to be made."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from git_agent.names import ROOT
from git_agent.records import codec, layout
from git_agent.records.blob_cache import BlobCache
from git_agent.records.codec import Unreadable
from git_agent.records.contract import Contract
from git_agent.records.decision import Decision, Gate
from git_agent.records.evidence import Evidence
from git_agent.records.import_manifest import ImportedRecord, ImportManifest
from git_agent.records.kinds import FILED_KINDS
from git_agent.records.mission import Mission
from git_agent.records.model import Model, Record, sha256
from git_agent.records.policy import Policy
from git_agent.records.tree import Difference, File, Folder
from git_agent.records.vote import Vote
from git_agent.records.waitpoint import Waitpoint

M = TypeVar("M", bound=Model)


class Snapshot:
    """The files of one commit, parsed on demand.

    A file that is missing or unreadable reads as None, and `problem` tells the two apart.
    """

    def __init__(self, blob_cache: BlobCache, root: Folder, records: Folder | None = None) -> None:
        self.blob_cache = blob_cache
        self._root = root
        self._records = records
        self._files: dict[str, File | None] = {}
        self._parsed: dict[str, Model | Unreadable | None] = {}

    @property
    def stored(self) -> Snapshot:
        """The records as their files have them, with no vote from elsewhere counted."""
        return self

    @cached_property
    def records(self) -> Folder:
        """A tree with only .agent in it, so a walk of history never opens the code's trees."""
        if self._records is not None:
            return self._records
        return Folder(self.blob_cache.store).with_entries({ROOT: self._root.entries.get(ROOT)})

    @cached_property
    def tree(self) -> Folder:
        if self._records is None:
            return self._root
        return self._root.with_entries({ROOT: self._records.entries.get(ROOT)})

    def with_files(self, files: Mapping[str, File | None], root: Folder | None = None) -> Snapshot:
        """Return a copy with files under .agent changed and, if given, another root's code."""
        records = self.records.with_entries(files) if files else self.records
        derived = Snapshot(self.blob_cache, root or self._root, records)
        keeps_policy = derived.file(layout.POLICY) == self.file(layout.POLICY)
        if keeps_policy and "policy_digest" in vars(self):
            derived.policy_digest = self.policy_digest
        if "imported" in vars(self) and not any(map(_may_hold_an_import, files)):
            derived.imported = self.imported
        if "waiting" in vars(self):
            derived.waiting = derived._update_waiting(self.waiting, files)
        return derived

    def with_models(self, *models: Model) -> Snapshot:
        return self.with_files(
            {layout.path_of(m): self.blob_cache.add(codec.dump(m)) for m in models}
        )

    def changed_paths(self, after: Snapshot) -> list[str]:
        """Return the paths under .agent that differ."""
        return sorted(difference.path for difference in self.records.diff(after.records))

    def code_changes(self, after: Snapshot) -> list[Difference]:
        changes = (change for change in self.tree.diff(after.tree) if layout.is_code(change.path))
        return sorted(changes, key=lambda change: change.path)

    def change_digest(self, after: Snapshot) -> str | None:
        """Return a digest of the changed files of the code, each with both of its versions."""
        changes = self.code_changes(after)
        return sha256(json.dumps(changes)) if changes else None

    @cached_property
    def code_digest(self) -> str:
        """A digest of the code without the records, so recording a result does not change it."""
        outside = [
            (name, *(node if isinstance(node, File) else ("tree", node.oid)))
            for name, node in self._root.entries.items()
            if name != ROOT
        ]
        inside = [(path, *file) for path, file in self.records.files() if layout.is_code(path)]
        return sha256(json.dumps(sorted(outside) + sorted(inside)))

    def file(self, path: str) -> File | None:
        if path not in self._files:
            self._files[path] = self.records.file(path)
        return self._files[path]

    def text(self, path: str) -> str | None:
        file = self.file(path)
        try:
            return codec.decode(self.blob_cache.read(file)) if file else None
        except Unreadable:
            return None

    def parse(self, path: str) -> Model | Unreadable | None:
        if path not in self._parsed:
            file = self.file(path)
            place = layout.place_of(path) if file else None
            is_model = place and place.model
            self._parsed[path] = self.blob_cache.parse(path, file) if file and is_model else None
        return self._parsed[path]

    def load(self, model: type[M], path: str) -> M | None:
        parsed = self.parse(path)
        return parsed if isinstance(parsed, model) else None

    def problem(self, path: str) -> Unreadable | None:
        parsed = self.parse(path)
        return parsed if isinstance(parsed, Unreadable) else None

    def paths(self, model: type[Model]) -> Iterator[str]:
        """Yield every file that is named like this kind of record, readable or not."""
        for name in layout.folders_of(model):
            folder = self.records.folder(f"{ROOT}/{name}")
            folder.read_folders(folder.entries)
            for path, _ in folder.files(f"{ROOT}/{name}/"):
                if (place := layout.place_of(path)) and place.model is model:
                    yield path

    def load_all(self, model: type[M], paths: Iterable[str]) -> list[M]:
        files = [(path, file) for path in sorted(paths) if (file := self.file(path))]
        self.blob_cache.prefetch(files)
        parsed = (self.parse(path) for path, _ in files)
        return [one for one in parsed if isinstance(one, model)]

    def all(self, model: type[M]) -> list[M]:
        return self.load_all(model, self.paths(model))

    @property
    def is_initialized(self) -> bool:
        return self.file(layout.POLICY) is not None

    @property
    def policy(self) -> Policy | None:
        """The policy as written here. It may be illegal, and so not the one in force."""
        return self.load(Policy, layout.POLICY)

    @cached_property
    def policy_digest(self) -> str:
        return sha256(self.text(layout.POLICY) or "")

    def decision(self, id: str | None) -> Decision | None:
        return self.load(Decision, layout.decision(id)) if id else None

    def decisions_mentioning(self, pattern: str, *, may_use_cache: bool = False) -> list[Decision]:
        """Return at least the decisions whose file matches a pattern, as `BlobCache.search` does.

        Searching the bytes takes a fraction of the time that parsing them all would.
        """
        folder = f"{ROOT}/decisions"
        entries = self.records.folder(folder).entries
        files = {name: node for name, node in entries.items() if isinstance(node, File)}
        found = self.blob_cache.search(list(files.values()), pattern, may_use_cache=may_use_cache)
        paths = (f"{folder}/{name}" for name, file in files.items() if file.oid in found)
        return self.load_all(Decision, paths)

    @cached_property
    def unsettled_or_waivers(self) -> list[Decision]:
        """At least the decisions that are open, sent back or waivers. A rule must not use this."""
        return self.decisions_mentioning("open|revision|waive:", may_use_cache=True)

    def decisions_about(self, gate: Gate) -> list[Decision]:
        return [decision for decision in self.all(Decision) if decision.gate == gate]

    def mission(self, id: str | None) -> Mission | None:
        return self.load(Mission, layout.mission(id)) if id else None

    def locate(self, id: str) -> tuple[str | None, Record | None]:
        """Return the file of the record with this exact id, and the record if it is readable."""
        own_id, _, milestone_id = id.partition("/")
        kind = FILED_KINDS.get(own_id.partition("-")[0])
        paths: Iterable[str] = [kind.path(own_id)] if kind else []
        if kind and kind.files[1:]:  # Its id does not say which mission it is under.
            paths = (path for path in self.paths(kind.model) if path.endswith(f"/{id}.json"))
        path = next(filter(self.file, paths), None)
        record = self.load(Record, path) if path else None
        if milestone_id:
            return path, record.by_id.get(milestone_id) if isinstance(record, Mission) else None
        return path, record

    def contract(self, mission_id: str) -> Contract:
        stored = self.load(Contract, layout.contract(mission_id))
        return stored or Contract(schema_version=1, mission_id=mission_id)

    def evidence(self, mission_id: str, milestone_id: str | None) -> Evidence:
        """Return the results that count: none from before a milestone was reopened."""
        stored = self.all_evidence(mission_id, milestone_id)
        return stored.of_round(self.round_of(mission_id, milestone_id))

    def all_evidence(self, mission_id: str, milestone_id: str | None) -> Evidence:
        stored = self.load(Evidence, layout.evidence(mission_id, milestone_id))
        return stored or Evidence(
            schema_version=1, mission_id=mission_id, milestone_id=milestone_id
        )

    def round_of(self, mission_id: str, milestone_id: str | None) -> int:
        mission = self.mission(mission_id) if milestone_id else None
        milestone = mission.by_id.get(milestone_id or "") if mission else None
        return milestone.reopened if milestone else 0

    def votes(self, decision_id: str) -> list[Vote]:
        folder = layout.verdicts(decision_id)
        paths = (f"{folder}/{name}" for name in sorted(self.records.folder(folder).entries))
        return [vote for path in paths if (vote := self.load(Vote, path))]

    def votes_on(self, decision: Decision) -> list[Vote]:
        """Return the votes on a decision, which need not be in this snapshot."""
        return self.votes(decision.id)

    def is_used(self, decision_id: str) -> bool:
        return self.file(layout.use(decision_id)) is not None

    @cached_property
    def imported(self) -> dict[str, ImportedRecord]:
        return {one.id: one for manifest in self.all(ImportManifest) for one in manifest.records}

    @cached_property
    def waiting(self) -> dict[str, Waitpoint]:
        """The pending and blocked waitpoints, by path."""
        return {layout.waitpoint(one.id): one for one in self.all(Waitpoint) if one.is_waiting}

    def waiting_in(self, mission_id: str) -> list[Waitpoint]:
        return [one for one in self.waiting.values() if one.mission_id == mission_id]

    def waiting_on(self, decision_id: str) -> list[Waitpoint]:
        return [one for one in self.waiting.values() if one.decision_id == decision_id]

    def _update_waiting(
        self, inherited: dict[str, Waitpoint], changed: Iterable[str]
    ) -> dict[str, Waitpoint]:
        paths = [path for path in changed if path.startswith(f"{ROOT}/waitpoints/")]
        if not paths:
            return inherited
        candidates = {**inherited, **{path: self.load(Waitpoint, path) for path in paths}}
        return {path: one for path, one in candidates.items() if one and one.is_waiting}


def _may_hold_an_import(path: str) -> bool:
    return path == ROOT or path.startswith(f"{ROOT}/imports")


def successors(snapshot: Snapshot, id: str) -> list[str]:
    """Return the id itself, and then that of each decision that superseded the one before."""
    chain = {id: None}
    while (decision := snapshot.decision(id)) and (later := decision.superseded_by_decision_id):
        if later in chain:
            break
        chain[id := later] = None
    return list(chain)
