"""Immutable trees of files, read lazily from a store of git objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

REGULAR = "100644"
EXECUTABLE = "100755"
LINK = "120000"
SUBMODULE = "160000"
TREE = "40000"


class File(NamedTuple):
    mode: str
    oid: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


class Store(Protocol):
    def tree(self, oid: str) -> dict[str, File | Folder]: ...

    def trees(self, oids: Iterable[str]) -> Iterator[dict[str, File | Folder]]:
        """Read several trees, with few round trips."""

    def blobs(self, oids: Iterable[str]) -> Iterator[tuple[str, bytes | int]]:
        """Read each blob's content or, when it is past the limit, only its size."""

    def merge_lines(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Merge three texts as git does with no attribute or driver. None is a conflict."""


class Difference(NamedTuple):
    path: str
    before: File | None
    after: File | None


class Folder:
    """A git tree, or one derived from it in memory, which then has no `oid`."""

    def __init__(self, store: Store, oid: str | None = None) -> None:
        self.store = store
        self.oid = oid
        self._identity = object()
        # Remembering what a derived folder changed makes a diff against its origin
        # cost the change, not the 10,000 decisions beside it.
        self._origin: object = None
        self._changed: Iterable[str] = ()

    @cached_property
    def entries(self) -> dict[str, File | Folder]:
        return self.store.tree(self.oid) if self.oid else {}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The names by their lower case. Derived folders share this, so some may be absent here."""
        spellings: dict[str, list[str]] = {}
        for name in self.entries:
            spellings.setdefault(name.lower(), []).append(name)
        return spellings

    def case_twin(self, name: str) -> str | None:
        """Return another entry that a case-insensitive file system would take for this one."""
        for twin in self._spellings.get(name.lower(), ()):
            if twin != name and twin in self.entries:
                return twin
        return None

    def find(self, path: str) -> File | Folder | None:
        node: File | Folder | None = self
        for name in path.split("/"):
            node = node.entries.get(name) if isinstance(node, Folder) else None
        return node

    def file(self, path: str) -> File | None:
        node = self.find(path)
        return node if isinstance(node, File) else None

    def folder(self, path: str) -> Folder:
        node = self.find(path)
        return node if isinstance(node, Folder) else Folder(self.store)

    def read_folders(self, names: Iterable[str]) -> None:
        """Read these subfolders with one request to the store, in place of one for each."""
        nodes = (self.entries.get(name) for name in names)
        unread = [
            (node, node.oid)
            for node in nodes
            if isinstance(node, Folder) and node.oid and "entries" not in vars(node)
        ]
        read = self.store.trees(oid for _, oid in unread) if unread else ()
        for (folder, _), entries in zip(unread, read, strict=True):
            folder.entries = entries

    def with_entries(self, changes: Mapping[str, File | Folder | None]) -> Folder:
        """Return a copy with some paths replaced or, for None, removed."""
        own: dict[str, File | Folder | None] = {}
        nested: dict[str, dict[str, File | Folder | None]] = {}
        for path, node in changes.items():
            name, slash, rest = path.partition("/")
            if slash:
                nested.setdefault(name, {})[rest] = node
            else:
                own[name] = node
        for name, inner in nested.items():
            folder = self.folder(name).with_entries(inner)
            if folder.entries or name not in own:
                own[name] = folder if folder.entries else None
        return self._derive(own)

    def _derive(self, changes: dict[str, File | Folder | None]) -> Folder:
        derived = Folder(self.store)
        derived._origin, derived._changed = self._identity, list(changes)
        derived.entries, derived._spellings = self.entries.copy(), self._spellings
        for name, node in changes.items():
            if node is None:
                derived.entries.pop(name, None)
                continue
            derived.entries[name] = node
            if name not in (spellings := self._spellings.setdefault(name.lower(), [])):
                spellings.append(name)
        return derived

    def diff(self, after: Folder, prefix: str = "") -> Iterator[Difference]:
        # A stack, since a pushed tree may nest deeper than Python recurses.
        pending = [(prefix, self, after)]
        while pending:
            prefix, old_folder, new_folder = pending.pop()
            for name in old_folder._names_that_may_differ(new_folder):
                old, new = old_folder.entries.get(name), new_folder.entries.get(name)
                if isinstance(old, Folder) or isinstance(new, Folder):
                    inner = old_folder.folder(name), new_folder.folder(name)
                    pending.append((f"{prefix}{name}/", *inner))
                    old, new = old_folder.file(name), new_folder.file(name)
                if old != new:
                    yield Difference(prefix + name, old, new)

    def _names_that_may_differ(self, after: Folder) -> Iterable[str]:
        if self is after or (self.oid and self.oid == after.oid):
            return ()
        if after._origin is self._identity:
            return after._changed
        return {name for name, _ in self.entries.items() ^ after.entries.items()}

    def files(self, prefix: str = "") -> Iterator[tuple[str, File]]:
        for path, _, file in Folder(self.store).diff(self, prefix):
            assert file is not None
            yield path, file
