"""Commit an import, whose source files may lie at the paths that it writes."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass

from git_agent.git import index
from git_agent.importer.gitignore import GitignoreExemption
from git_agent.importer.set_aside import set_aside
from git_agent.records import layout
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.write.draft import Draft, Files, require_committed


@dataclass
class ImportDraft(Draft):
    in_the_way: Collection[str] = ()
    _exemption: GitignoreExemption | None = None
    _commits_exemption: bool = False

    @classmethod
    def of(cls, draft: Draft, after: Snapshot, in_the_way: Collection[str]) -> "ImportDraft":
        own = cls(draft.view, draft.target, draft.tip, draft.state, draft.authority, draft.actor)
        own.after, own.in_the_way = after, in_the_way
        return own

    def _files_to_write(self, paths: list[str]) -> Files:
        # Old files that were committed after `init` are illegal, and importing them mends that.
        self._require_no_illegal_change(path for path in paths if path not in self.in_the_way)
        files = {path: self.after.file(path) for path in (*paths, *self.in_the_way)}
        exemption = GitignoreExemption.needed_in(self.repo)
        with exemption.on_trial() if exemption else nullcontext():
            ours = [path for path in paths if layout.place_of(path)]
            dirty = set(self.target.uncommitted(set(ours))).difference(self.in_the_way)
            if dirty:
                require_committed(self.target, sorted(dirty))
        if exemption and (exempting := self._exempting(exemption)):
            files[exemption.path] = exempting
        self._exemption = exemption
        self._commits_exemption = bool(exemption and exemption.path in files)
        return files

    def _advance(self, commit: str, reason: str) -> None:
        with set_aside(self.repo, self.in_the_way, commit):
            super()._advance(commit, reason)
        if exemption := self._exemption:
            told = f"{exemption.path} now lets only the records in {layout.ROOT} through"
            if not self._commits_exemption:
                exemption.write()
                told += "; it had uncommitted content, so it was not committed"
            self.notices.append(told)

    def _exempting(self, exemption: GitignoreExemption) -> File | None:
        """Return the ignore file to commit, or None if it has uncommitted edits."""
        committed, path = self.before.tree.file(exemption.path), exemption.path
        if not index.is_as_committed(self.repo, path):
            return None
        blob_cache = self.repo.blob_cache
        return blob_cache.add(exemption.added_to(blob_cache.read(committed) if committed else b""))
