"""Whatever happens to the cache, every answer stays the same."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.process import run_program
from support.repos import AGENT


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        assert db.execute(statement).rowcount


def block_the_folder(file):
    """Unlike a mode, this stops root too."""
    shutil.rmtree(file.parent)
    file.parent.write_text("")


DAMAGE = (
    lambda file: file.unlink(),
    lambda file: file.write_bytes(b"not a database" * 500),
    lambda file: os.truncate(file, 5000),
    lambda file: run_sql(file, "UPDATE facts SET fact = replace(fact, 'Postgres', 'Redis')"),
    lambda file: run_sql(file, "UPDATE logs SET fact = replace(fact, 'builder', 'mallory')"),
    lambda file: run_sql(file, "UPDATE logs SET fact = '[' WHERE fact LIKE '%request D-1%'"),
    lambda file: run_sql(file, "DELETE FROM logs WHERE fact LIKE '%request D-1%'"),
    lambda file: run_sql(file, "DELETE FROM facts"),
    lambda file: run_sql(file, "DELETE FROM logs"),
    block_the_folder,
)


def test_a_missing_damaged_or_unwritable_cache_changes_no_answer(repo):
    repo.ask("D-1")
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    repo.ask("D-2")
    expected = repo.agent("log", "--json")
    assert len(expected.json) == 3 and expected.rules == {"self-approval"}
    others = {name: repo.agent(name, "--json") for name in ("list", "status")}

    for damage in DAMAGE:
        shutil.rmtree(repo.path / ".git/agent-cache")
        for name in ("log", *others):
            repo.agent(name)
        (file,) = (repo.path / ".git/agent-cache").iterdir()
        damage(file)
        assert repo.agent("log", "--json") == expected
        assert {name: repo.agent(name, "--json") for name in others} == others


def test_a_read_only_git_directory_changes_no_answer(repo):
    bound_by_modes = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores file modes, and there is no setpriv to change that")
        bound_by_modes = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"]
    repo.ask("D-1")
    repo.ask("D-2")
    repo.git("commit", "--amend", "--no-edit", "--date=2026-03-01")  # The cache is now behind.
    (file,) = (repo.path / ".git/agent-cache").iterdir()
    stored = file.read_bytes()
    paths = [repo.path / ".git", *(repo.path / ".git").rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        log = run_program([*bound_by_modes, "git", "agent", "log", "--json"], repo.path).expect(0)
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)

    assert [one["id"] for one in log.json] == ["D-2", "D-1"]
    assert file.read_bytes() == stored
