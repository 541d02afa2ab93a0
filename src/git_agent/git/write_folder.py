"""Storing a folder that was derived in memory, exactly as it reads there."""

from itertools import starmap

from git_agent.git.process import as_text, nul_terminated
from git_agent.git.repository import Repository
from git_agent.records.tree import TREE, File, Folder

_TYPES = {TREE: "tree", "160000": "commit"}


def write_folder(repo: Repository, root: Folder, unwritten: dict[str, bytes]) -> str:
    """Return the id of a folder's tree. Each blob that it needs is taken out of `unwritten`."""
    if root.oid:
        return repo.git.run("rev-parse", f"{root.oid}^{{tree}}")
    levels = [[root]]
    while derived := [inner for folder in levels[-1] for inner in _derived_in(folder)]:
        levels.append(derived)
    written: dict[Folder, str] = {}

    def row(name: str, node: File | Folder) -> str:
        mode, oid = node if isinstance(node, File) else (TREE, node.oid or written[node])
        if oid in unwritten:
            repo.git.run("hash-object", "-w", "--stdin", input=as_text(unwritten.pop(oid)))
        return f"{mode} {_TYPES.get(mode, 'blob')} {oid}\t{name}"

    for level in reversed(levels):
        # An empty row ends each tree.
        rows = (one for folder in level for one in (*starmap(row, folder.entries.items()), ""))
        oids = repo.git.run("mktree", "-z", "--missing", "--batch", input=nul_terminated(rows))
        written.update(zip(level, oids.split(), strict=True))
    return written[root]


def _derived_in(folder: Folder) -> list[Folder]:
    return [one for one in folder.entries.values() if isinstance(one, Folder) and not one.oid]
