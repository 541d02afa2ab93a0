"""Reading the trees of a branch where anyone may have pushed anything."""

from collections.abc import Iterable, Iterator

from git_agent.git.store import MalformedTree
from git_agent.records.tree import File, Folder, Store

_LEVELS_BELOW_A_KIND = 3


class LenientStore:
    """Reads a malformed tree as empty, so the next write in that folder mends it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.blobs = store.blobs
        self.merge_lines = store.merge_lines

    def tree(self, oid: str) -> dict[str, File | Folder]:
        try:
            return self._as_own(self._store.tree(oid))
        except MalformedTree:
            return {}

    def trees(self, oids: Iterable[str]) -> Iterator[dict[str, File | Folder]]:
        wanted = list(oids)
        try:
            return iter(list(map(self._as_own, self._store.trees(wanted))))
        except MalformedTree:
            return map(self.tree, wanted)

    def _as_own(self, entries: dict[str, File | Folder]) -> dict[str, File | Folder]:
        return {
            name: Folder(self, node.oid) if isinstance(node, Folder) else node
            for name, node in entries.items()
        }


def files_under(folder: Folder, levels: int = _LEVELS_BELOW_A_KIND) -> set[File]:
    """Return the regular files that lie exactly so many levels down, without their names.

    A tree is opened once whatever its names, since a few small ones can hold a billion paths.
    """
    nodes: list[File | Folder] = [folder]
    for _ in range(levels):
        distinct = {one.oid or id(one): one for one in nodes if isinstance(one, Folder)}
        level = Folder(folder.store)
        level.entries = {str(name): one for name, one in distinct.items()}
        level.read_folders(level.entries)
        nodes = [node for one in distinct.values() for node in one.entries.values()]
    return {node for node in nodes if isinstance(node, File) and node.is_regular}


def not_in(other: Folder, own: Folder, kinds: Iterable[str]) -> dict[str, File]:
    """Return the files of our own tree that another lacks, opening only what our own holds."""
    found, pending = {}, [(kind, own.folder(kind), other.folder(kind)) for kind in kinds]
    while pending:
        path, ours, theirs = pending.pop()
        if ours.oid and ours.oid == theirs.oid:
            continue
        for name, node in ours.entries.items():
            if isinstance(node, File) and node != theirs.entries.get(name):
                found[f"{path}/{name}"] = node
            elif isinstance(node, Folder) and path.count("/") < _LEVELS_BELOW_A_KIND - 1:
                pending.append((f"{path}/{name}", node, theirs.folder(name)))
    return found
