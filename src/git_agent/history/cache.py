"""What a replay found in each commit, kept so that reads need not replay it again.

Deleting the file changes no answer. The hooks, `verify`, `review` and the gates never open it.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from git_agent.history.entries import Entry
from git_agent.repo.repository import Repository
from git_agent.rules.authority import ALLOW_POLICY_KEY

_TIPS_KEPT = 64
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS pages (oid TEXT PRIMARY KEY, page TEXT, checksum INT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tips (oid TEXT UNIQUE, checksum INT);
"""


class Page(NamedTuple):
    oid: str
    parents: Sequence[str]
    generation: int
    """Greater than that of any parent, so it orders commits whatever the clocks say."""
    time: int
    subject: str
    is_clean: bool
    entries: Sequence[Entry]
    amendments: Mapping[str, str | None]
    """For a merge, earlier entries by `COMMIT:INDEX`: a new id, or None for a spare copy."""
    repaired: Mapping[str, bool]
    """The records that this commit repaired, each with whether that changed its state."""


class Damaged(Exception):
    pass


class Cache:
    def __init__(self, repo: Repository) -> None:
        self._file = repo.common_dir / "agent-cache" / f"{_fingerprint(repo):08x}.sqlite"
        try:
            with repo.shared_permissions():
                self._db = self._open()
        except (OSError, sqlite3.Error, ValueError):
            self.abandon()

    def abandon(self) -> None:
        """Go on in memory, since the file is damaged, or the repository is not ours to write."""
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(_SCHEMA)
        with suppress(OSError):
            self._file.unlink()

    def page(self, oid: str) -> Page | None:
        for text, checksum in self._rows("SELECT page, checksum FROM pages WHERE oid = ?", oid):
            if checksum != _checksum(oid, text):
                raise Damaged
            page = Page(*json.loads(text))
            return page._replace(entries=[Entry(*entry) for entry in page.entries])
        return None

    def tips(self) -> list[str]:
        """Commits whose history has all been read."""
        rows = self._rows("SELECT oid, checksum FROM tips")
        return [oid for oid, checksum in rows if checksum == _checksum(oid)]

    def add(self, pages: Iterable[Page], tip: str) -> None:
        """The pages are in memory too, so a cache that cannot be written is still read."""
        texts = ((page.oid, json.dumps(page)) for page in pages)
        rows = ((oid, text, _checksum(oid, text)) for oid, text in texts)
        try:
            with self._db as db:
                db.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", rows)
                row = db.execute("INSERT OR REPLACE INTO tips VALUES (?, ?)", [tip, _checksum(tip)])
                db.execute("DELETE FROM tips WHERE rowid <= ? - ?", [row.lastrowid, _TIPS_KEPT])
        except sqlite3.OperationalError:
            return
        except (sqlite3.Error, ValueError):
            raise Damaged from None

    def _rows(self, query: str, *values: str) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except (sqlite3.Error, ValueError):
            raise Damaged from None

    def _open(self) -> sqlite3.Connection:
        if not self._file.exists():
            self._file.parent.mkdir(exist_ok=True)
            for outdated in self._file.parent.glob("*.sqlite"):
                if outdated != self._file:
                    outdated.unlink(missing_ok=True)
            self._file.touch()  # sqlite would ignore the umask
        db = sqlite3.connect(self._file, timeout=60)
        db.executescript(_SCHEMA)
        return db


def _checksum(*parts: object) -> int:
    """sqlite notices damage to its own structure, and none to the content."""
    return zlib.crc32("".join(map(str, parts)).encode())


def _fingerprint(repo: Repository) -> int:
    """Of all that a page depends on besides its commit: this installation, and the repository."""
    installed = Path(__file__).stat().st_mtime_ns
    return zlib.crc32(
        repr((installed, repo.settings(ALLOW_POLICY_KEY), repo.shallow_ends())).encode()
    )
