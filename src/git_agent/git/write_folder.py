"""Store a folder that was derived in memory, exactly as it reads there."""

import subprocess
from contextlib import suppress
from itertools import starmap

from git_agent.git.process import GitFailed, as_bytes, as_text, nul_terminated
from git_agent.git.repository import Repository
from git_agent.records.tree import SUBMODULE, TREE, File, Folder

_TYPES = {TREE: "tree", SUBMODULE: "commit"}


def write_folder(repo: Repository, root: Folder, unwritten: dict[str, bytes]) -> str:
    """Return the id of a folder's tree. Each blob that it needs is taken out of `unwritten`."""
    if root.oid:
        return repo.git.run("rev-parse", f"{root.oid}^{{tree}}")

    def row(name: str, node: File | Folder) -> str:
        mode, oid = node if isinstance(node, File) else (TREE, node.oid or write(node))
        if oid in unwritten:
            repo.git.run("hash-object", "-w", "--stdin", input=as_text(unwritten.pop(oid)))
        return f"{mode} {_TYPES.get(mode, 'blob')} {oid}\t{name}"

    def write(folder: Folder) -> str:
        return _make_tree(mktree, list(starmap(row, folder.entries.items())))

    # A partial clone lacks some of the objects that a tree names.
    with repo.git.start("mktree", "-z", "--batch", "--missing") as mktree:
        return write(root)


def _make_tree(mktree: "subprocess.Popen[bytes]", rows: list[str]) -> str:
    assert mktree.stdin and mktree.stdout and mktree.stderr
    with suppress(BrokenPipeError):  # Its stderr says why.
        mktree.stdin.write(as_bytes(nul_terminated([*rows, ""])))  # An empty row ends a tree.
        mktree.stdin.flush()
    if oid := as_text(mktree.stdout.readline()).strip():
        return oid
    raise GitFailed(["mktree"], mktree.stderr.read())
