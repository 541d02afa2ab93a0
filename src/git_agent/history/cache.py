"""Keep what was found in each commit and record, so that reads need not look again.

Deleting the file changes no answer. The hooks, `verify`, `review` and the gates never open it.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from git_agent.git.repository import Repository
from git_agent.history.commit_log import CacheDamaged, CommitLog, Entry
from git_agent.names import ALLOW_POLICY_KEY

_PACKAGE = str(Path(__file__).parents[1])
_TIPS_KEPT = _ANSWERS_KEPT = 64
_KEYS_AT_ONCE = 900
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, fact TEXT, checksum INT);
CREATE TABLE IF NOT EXISTS logs (key TEXT PRIMARY KEY, fact TEXT, checksum INT);
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, fact TEXT, checksum INT);
CREATE TABLE IF NOT EXISTS tips (oid TEXT UNIQUE, checksum INT);
"""


class Cache:
    def __init__(self, repo: Repository) -> None:
        self._file = repo.common_dir / "agent-cache" / f"{_fingerprint(repo):08x}.sqlite"
        self._progress = repo.progress
        self._fresh: dict[str, CommitLog] = {}
        self._unsaved: list[CommitLog] = []
        self._read_ahead: dict[str, Any] = {}
        try:
            with repo.shared_permissions():
                self._db = self._open()
        except (OSError, sqlite3.Error, ValueError):
            self.abandon()

    def abandon(self) -> None:
        """Go on in memory, since the file is damaged, or the repository is not ours to write."""
        self._fresh, self._unsaved, self._read_ahead = {}, [], {}
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(_SCHEMA)
        with suppress(OSError):
            self._file.unlink()

    def log_of(self, oid: str) -> CommitLog | None:
        if oid in self._fresh or (stored := self._stored_log(oid)) is None:
            return self._fresh.get(oid)
        log = CommitLog(*stored)
        return log._replace(entries=[Entry(*entry) for entry in log.entries])

    def _stored_log(self, oid: str) -> list[Any] | None:
        """Return a commit's row. A walk reads ever more of those before it, its likely parents."""
        if oid not in self._read_ahead:
            own = "SELECT rowid FROM logs WHERE key = ?"
            query = f"SELECT * FROM logs WHERE rowid <= ({own}) ORDER BY rowid DESC LIMIT ?"
            count = min(len(self._read_ahead) + 1, _KEYS_AT_ONCE)
            self._read_ahead |= _decoded(self._rows(query, oid, str(count)))
        return self._read_ahead.get(oid)

    def keep(self, log: CommitLog) -> None:
        """Add a commit's log. It stays in memory too, in case the file cannot be written."""
        self._fresh[log.oid] = log
        self._unsaved.append(log)

    def save(self, tip: str) -> None:
        """Write what was added, and note that this commit's whole history is now indexed."""
        logs, self._unsaved = self._unsaved, []
        with self._writing() as db:
            _insert(db, ((log.oid, log) for log in logs), "logs")
            row = db.execute("INSERT OR REPLACE INTO tips VALUES (?, ?)", [tip, _checksum(tip)])
            db.execute("DELETE FROM tips WHERE rowid <= ? - ?", [row.lastrowid, _TIPS_KEPT])

    def recall(self, keys: Sequence[str], work_out: Callable[[list[str]], list[Any]]) -> list[Any]:
        """Return a JSON value for each key, and work out and store those that are missing.

        A key must name all that its value depends on.
        """
        try:
            known = self._facts(keys)
            missing = [key for key in dict.fromkeys(keys) if key not in known]
            batches = list(_batches(missing))
            for batch in self._progress("Reading records", batches, len(batches)):
                known.update(zip(batch, work_out(batch), strict=True))
                with self._writing() as db:
                    _insert(db, ((key, known[key]) for key in batch))
        except CacheDamaged:
            self.abandon()
            return self.recall(keys, work_out)
        return [known[key] for key in keys]

    def sift(self, name: str, oids: set[str], test: Callable[[set[str]], set[str]]) -> set[str]:
        """Return the objects that a test returns, and never ask it again about the others."""
        failed = oids.intersection((self._get(f"failed {name}", "facts") or "").split())
        passed = test(oids - failed)
        if len(failed) + len(passed) < len(oids):
            with suppress(CacheDamaged), self._writing() as db:
                _insert(db, [(f"failed {name}", " ".join(oids - passed))])
        return passed

    def answer(self, name: str) -> Any:
        """Return what `keep_answer` last kept under a name, or None."""
        return self._get(name, "answers")

    def keep_answer(self, name: str, answer: object) -> None:
        """Keep a command's whole answer. Only the latest few are kept, since they may be large."""
        with suppress(CacheDamaged), self._writing() as db:
            _insert(db, [(name, answer)], "answers")
            newest = "SELECT max(rowid) FROM answers"
            db.execute(f"DELETE FROM answers WHERE rowid <= ({newest}) - ?", [_ANSWERS_KEPT])

    def tips(self) -> list[str]:
        """Return the commits whose whole history is indexed."""
        rows = self._rows("SELECT oid, checksum FROM tips")
        return [oid for oid, checksum in rows if checksum == _checksum(oid)]

    def _get(self, key: str, table: str) -> Any:
        try:
            return self._facts([key], table).get(key)
        except CacheDamaged:
            self.abandon()
            return None

    def _facts(self, keys: Sequence[str], table: str = "facts") -> dict[str, Any]:
        """Return the facts that are stored under any of these keys."""
        rows = []
        for batch in _batches(keys):
            marks = ",".join("?" * len(batch))
            rows += self._rows(f"SELECT * FROM {table} WHERE key IN ({marks})", *batch)
        return _decoded(rows)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db as db:
                yield db
        except sqlite3.OperationalError:
            return  # The file is not ours to write.
        except (sqlite3.Error, ValueError):
            raise CacheDamaged from None

    def _rows(self, query: str, *values: str) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except (sqlite3.Error, ValueError):
            raise CacheDamaged from None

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


def _decoded(rows: list[Any]) -> dict[str, Any]:
    if any(checksum != _checksum(key, text) for key, text, checksum in rows):
        raise CacheDamaged
    # One call of the parser takes a third of the time of one for each.
    facts = json.loads(f"[{','.join(text for _, text, _ in rows)}]")
    return {key: fact for (key, _, _), fact in zip(rows, facts, strict=True)}


def _batches(keys: Sequence[str]) -> Iterator[list[str]]:
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        yield list(keys[start : start + _KEYS_AT_ONCE])


def _insert(
    db: sqlite3.Connection, facts: Iterable[tuple[str, object]], table: str = "facts"
) -> None:
    texts = ((key, json.dumps(fact)) for key, fact in facts)
    rows = ((key, text, _checksum(key, text)) for key, text in texts)
    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", rows)


def _checksum(key: object, text: object = "") -> int:
    """Return a row's checksum, since sqlite notices damage only to its own structure."""
    return zlib.crc32(f"{key}{text}".encode())


def _fingerprint(repo: Repository) -> int:
    """Digest all that a fact depends on besides its key: this package, and the repository."""
    inputs = (sorted(_sources(_PACKAGE)), repo.settings(ALLOW_POLICY_KEY), repo.shallow_ends())
    return zlib.crc32(repr(inputs).encode())


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    """Yield each module's path, time and size, by which Python too tells that it has changed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py") and entry.is_file():
                status = entry.stat()
                yield entry.path, status.st_mtime_ns, status.st_size
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _sources(entry.path)
