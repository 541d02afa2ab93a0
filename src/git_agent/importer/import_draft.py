"""Commit an import, whose source files may lie at the paths that it writes."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from git_agent.errors import Refused
from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.importer.gitignore import GitignoreExemption
from git_agent.names import ROOT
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


_FOLDER = "agent-import"


@contextmanager
def set_aside(repo: Repository, paths: Collection[str], commit: str) -> Iterator[None]:
    """Keep the files in the git directory, and put them back unless the commit lands."""
    top, aside = repo.require_work_tree(), repo.git_dir / _FOLDER / commit
    staged = _staged_entries(repo, paths)
    try:
        for path in paths:
            _move(top / path, aside / path)
        if staged:
            index.unstage(repo, staged)
        yield
    except BaseException:
        if not _has_landed(repo, commit):
            for file in _files_in(aside):
                _move(aside / file, top / file)
            if staged:
                index.put_entries(repo, staged.values())
        raise
    finally:
        recover(repo)


def recover(repo: Repository) -> None:
    """Put back what an import that was killed had set aside."""
    top, folder = repo.require_work_tree(), repo.git_dir / _FOLDER
    if not folder.exists():
        return
    for aside in folder.iterdir():
        for path in () if _has_landed(repo, aside.name) else _files_in(aside):
            if (top / path).exists() and (top / path).read_bytes() != (aside / path).read_bytes():
                cause = f"an import that was cut short left your {path} at {aside / path}"
                raise Refused(cause, "move it back or delete it, and import again")
            _move(aside / path, top / path)
    shutil.rmtree(folder)


def _staged_entries(repo: Repository, paths: Collection[str]) -> dict[str, str]:
    """Return the index's rows for those of the paths where it differs from HEAD."""
    status = index.status(repo, ROOT, untracked="no")
    codes = {path: code for path, code in status.items() if path in paths}
    if thrice := [path for path, code in codes.items() if " " not in code]:
        cause = f"{thrice[0]} is staged and then edited, and only one version can be imported"
        raise Refused(cause, f"keep the edited one: git add {ROOT}")
    return {path: row for path, row in index.entries(repo, ROOT).items() if path in codes}


def _has_landed(repo: Repository, commit: str) -> bool:
    head = repo.head()
    return bool(head and repo.find_commit(commit) and repo.is_ancestor(commit, head))


def _files_in(folder: Path) -> list[Path]:
    return [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)
