"""Read objects through one long-lived `git cat-file`.

It starts in 3 ms where importing pygit2 takes 90, sees a push's quarantine, and fetches what a
partial clone lacks.
"""

import re
import stat
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from git_agent import limits
from git_agent.errors import CannotRun
from git_agent.git import partial_clone
from git_agent.git.process import Git, as_text
from git_agent.records.tree import EXECUTABLE, LINK, REGULAR, SUBMODULE, TREE, File, Folder

# Few enough to fit any pipe's buffer, so that writing never waits for our own reading.
_REQUESTS_AT_ONCE = 256
_FETCHED_SINGLY = 8
_LARGE_TREE, _TREES_KEPT = 256, 4


class MalformedTree(CannotRun):
    def __init__(self, oid: str) -> None:
        cause = f"the tree {oid} is malformed: a name is there twice, or has a slash"
        super().__init__(cause, "git fsck finds the commit; make it again with git commit")


class ObjectStore:
    def __init__(self, git: Git, id_bytes: int) -> None:
        self._git = git
        self._tree_entry = re.compile(rb"([0-7]+) ([^\0]*)\0(.{%d})" % id_bytes, re.DOTALL)
        self._process: subprocess.Popen[bytes] | None = None
        self._large_trees: dict[str, dict[str, File | Folder]] = {}
        """The last few, since one command reaches the folder of decisions from several commits."""

    def tree(self, oid: str) -> dict[str, File | Folder]:
        """Return the entries of a tree, or of a commit's tree."""
        if oid in self._large_trees:
            return self._large_trees[oid]
        entries = next(self.trees([oid]))
        if len(entries) > _LARGE_TREE:
            self._large_trees = dict([*self._large_trees.items(), (oid, entries)][-_TREES_KEPT:])
        return entries

    def trees(self, oids: Iterable[str]) -> Iterator[dict[str, File | Folder]]:
        remaining = iter(oids)
        while batch := list(islice(remaining, _REQUESTS_AT_ONCE)):
            yield from map(self._entries, batch, self._read([f"{oid}^{{tree}}" for oid in batch]))

    def _entries(self, oid: str, content: bytes) -> dict[str, File | Folder]:
        entries = self._tree_entry.findall(content)
        nodes = {
            as_text(name): Folder(self, id.hex()) if mode == TREE else File(mode, id.hex())
            for stored, name, id in entries
            for mode in [_canonical(stored)]
        }
        # A checkout of such a tree would differ from what we judged.
        if len(nodes) < len(entries) or "/" in "".join(nodes):
            raise MalformedTree(oid)
        return nodes

    def blobs(self, oids: Iterable[str]) -> Iterator[tuple[str, bytes | int]]:
        wanted = list(oids)
        if len(wanted) > _FETCHED_SINGLY:
            partial_clone.fetch_blobs(self._git, wanted)
        remaining = iter(wanted)
        while batch := list(islice(remaining, _REQUESTS_AT_ONCE)):
            sizes = dict(zip(batch, self._sizes(batch), strict=True))
            yield from ((oid, size) for oid, size in sizes.items() if size > limits.RECORD_BYTES)
            small = [oid for oid, size in sizes.items() if size <= limits.RECORD_BYTES]
            is_modest = sum(sizes[oid] for oid in small) <= limits.RECORD_BYTES
            for group in [small] if is_modest else ([oid] for oid in small):
                yield from zip(group, self._read(group), strict=True)

    def merge_lines(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        from git_agent.git.text_diff import clean_merge  # tempfile, which a plain read does without

        return clean_merge(self._git, base, ours, theirs)

    def disown(self) -> None:
        """Start another process for the next read, and leave this one running."""
        self._process = None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _sizes(self, names: list[str]) -> list[int]:
        self._request("info", names)
        return [self._size_in_reply(name) for name in names]

    def _read(self, names: list[str]) -> list[bytes]:
        process = self._request("contents", names)
        assert process.stdout
        return [process.stdout.read(self._size_in_reply(name) + 1)[:-1] for name in names]

    def _request(self, verb: str, names: list[str]) -> "subprocess.Popen[bytes]":
        if self._process is None:
            batch = ("cat-file", "--batch-command", "--buffer")
            self._process = self._git.start(*batch, stderr=subprocess.DEVNULL)
        assert self._process.stdin
        self._process.stdin.write("".join(f"{verb} {n}\n" for n in names).encode() + b"flush\n")
        self._process.stdin.flush()
        return self._process

    def _size_in_reply(self, name: str) -> int:
        assert self._process and self._process.stdout
        size = self._process.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            self.close()
            raise CannotRun(
                f"git cannot read the object {name}",
                "git fsck finds damage; a partial clone must be able to reach its remote",
            )
        return int(size)


@cache
def _canonical(stored: bytes) -> str:
    """Return the mode as git reads it. Old tools wrote others, such as 100664 and 040755."""
    mode = int(stored, 8) & 0xFFFF
    if stat.S_ISREG(mode):
        return EXECUTABLE if mode & stat.S_IXUSR else REGULAR
    return {stat.S_IFDIR: TREE, stat.S_IFLNK: LINK}.get(stat.S_IFMT(mode), SUBMODULE)
