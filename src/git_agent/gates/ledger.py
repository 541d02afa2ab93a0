"""A server's record of the one-time approvals that pushes have used.

The push hook can write to no ref, and is not told whether a push went through. So it notes each
use that it accepts, and a later run marks the note as spent when it finds the ref moved there.
A push that another hook refuses therefore costs no approval. Files are only ever added, so
concurrent pushes need no lock.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.repository import Repository


class PushUse(NamedTuple):
    decision: str
    ref: str
    new: str | None
    """None for a deletion."""


class Ledger:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._folder = repo.common_dir / "agent-uses"

    def settle(self, tips: Mapping[str, str]) -> list[PushUse]:
        """Mark the entries whose ref has arrived, and return all that are spent."""
        spent = []
        with self._access():
            # Unlike glob, iterdir fails on a folder that cannot be read.
            files = list(self._folder.iterdir()) if self._folder.exists() else []
            for file in (one for one in files if one.suffix == ".json"):
                entry, mark = PushUse(**json.loads(file.read_bytes())), file.with_suffix(".spent")
                if not mark.exists() and tips.get(entry.ref) == entry.new:
                    mark.touch()
                if mark.exists():
                    spent.append(entry)
        return spent

    def note(self, entry: PushUse) -> None:
        """Write down a use that is about to happen."""
        content = json.dumps(entry._asdict()).encode()
        file = self._folder / f"{hashlib.sha256(content).hexdigest()}.json"
        unfinished = file.with_suffix(f".{os.getpid()}")
        with self._access():
            self._folder.mkdir(exist_ok=True)
            with unfinished.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            unfinished.replace(file)

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._repo.shared_permissions():
                yield
        except (OSError, ValueError, TypeError) as error:
            raise CannotRun(
                f"the server cannot keep its record of used approvals: {error}",
                f"on the server: make {self._folder} a folder that git's user can read and write, "
                "and restore any damaged file in it",
            ) from None
