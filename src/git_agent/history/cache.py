"""What a replay found in each commit, kept so that reads need not replay it again.

Deleting the file changes no answer. The hooks, `verify`, `review` and the gates never open it.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from git_agent.history.entries import Entry
from git_agent.repo.repository import Repository
from git_agent.rules.authority import ALLOW_POLICY_KEY

_TIPS_KEPT = 64
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS pages (oid TEXT PRIMARY KEY, page TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tips (oid TEXT UNIQUE);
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
    repeats: Sequence[str] = ()
    """For a merge, as `COMMIT:INDEX`, the entries of one side that the other also has."""


class Cache:
    def __init__(self, repo: Repository) -> None:
        self._file = repo.common_dir / "agent-cache" / f"{_fingerprint(repo):08x}.sqlite"
        try:
            self._db = self._open()
        except (OSError, sqlite3.Error):
            self.abandon()

    def abandon(self) -> None:
        """Go on in memory, since the file is damaged, or the repository is not ours to write."""
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(_SCHEMA)
        try:
            self._file.unlink()
        except OSError:
            return

    def page(self, oid: str) -> Page | None:
        row = self._db.execute("SELECT page FROM pages WHERE oid = ?", [oid]).fetchone()
        if row is None:
            return None
        page = Page(*json.loads(row[0]))
        return page._replace(entries=[Entry(*entry) for entry in page.entries])

    def tips(self) -> list[str]:
        """Commits whose history has all been read."""
        return [oid for (oid,) in self._db.execute("SELECT oid FROM tips")]

    def add(self, pages: Iterable[Page], tip: str) -> None:
        with self._db:
            rows = ((page.oid, json.dumps(page)) for page in pages)
            self._db.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?)", rows)
            newest = self._db.execute("INSERT OR REPLACE INTO tips VALUES (?)", [tip]).lastrowid
            self._db.execute("DELETE FROM tips WHERE rowid <= ? - ?", [newest, _TIPS_KEPT])

    def _open(self) -> sqlite3.Connection:
        if not self._file.exists():
            self._file.parent.mkdir(exist_ok=True)
            for outdated in self._file.parent.glob("*.sqlite"):
                if outdated != self._file:
                    outdated.unlink(missing_ok=True)
        db = sqlite3.connect(self._file, timeout=60)
        db.executescript(_SCHEMA)
        return db


def _fingerprint(repo: Repository) -> int:
    """Of all that a page depends on besides its commit: this installation, and the repository."""
    installed = Path(__file__).stat().st_mtime_ns
    return zlib.crc32(
        repr((installed, repo.settings(ALLOW_POLICY_KEY), repo.shallow_ends())).encode()
    )
