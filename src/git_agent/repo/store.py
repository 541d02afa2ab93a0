"""Reading objects through one long-lived `git cat-file`.

It starts in 3 ms where importing pygit2 takes 90, sees a push's quarantine, and fetches what a
partial clone lacks.
"""

import re
import subprocess
from collections.abc import Iterable, Iterator
from itertools import islice

from git_agent import limits
from git_agent.errors import CannotRun
from git_agent.records.tree import TREE, File, Folder
from git_agent.repo.git import Git, as_text

_TREE_ENTRY = re.compile(rb"0*(\d+) ([^\0]*)\0(.{20})", re.DOTALL)
# Few enough to fit any pipe's buffer, so that writing never waits for our own reading.
_REQUESTS_AT_ONCE = 256


class ObjectStore:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None

    def tree(self, oid: str) -> dict[str, File | Folder]:
        """`oid` may name a commit."""
        (content,) = self._read([f"{oid}^{{tree}}"])
        is_folder = TREE.encode()
        return {
            as_text(name): Folder(self, id.hex())
            if mode == is_folder
            else File(mode.decode(), id.hex())
            for mode, name, id in _TREE_ENTRY.findall(content)
        }

    def blobs(self, oids: Iterable[str]) -> Iterator[tuple[str, bytes | int]]:
        remaining = iter(oids)
        while batch := list(islice(remaining, _REQUESTS_AT_ONCE)):
            sizes = dict(zip(batch, self._sizes(batch), strict=True))
            yield from ((oid, size) for oid, size in sizes.items() if size > limits.RECORD_BYTES)
            small = [oid for oid, size in sizes.items() if size <= limits.RECORD_BYTES]
            is_modest = sum(sizes[oid] for oid in small) <= limits.RECORD_BYTES
            for group in [small] if is_modest else ([oid] for oid in small):
                yield from zip(group, self._read(group), strict=True)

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
                "git agent needs git 2.36 or later",
            )
        return int(size)
