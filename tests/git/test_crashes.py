"""A writer that is killed leaves the old state or the new, and the user's work as it was."""

import fcntl
import os
import shlex
import signal
import subprocess

import pytest

from support.pause import pause
from support.prepared import built_once

D1 = ".agent/decisions/D-1.json"
USERS_WORK = "MM README.md\n?? notes\n"


@pytest.fixture
@built_once
def busy(repo):
    """Approving D-1 changes two files. The user has staged, unstaged and untracked work."""
    repo.ask("D-1", "--wait")
    repo.write("README.md", "Staged.\n")
    repo.git("add", "README.md")
    repo.write("README.md", "Unstaged.\n")
    repo.write("notes", "Untracked.\n")
    return repo


def kill(repo, point, victims, *args):
    paused = pause(repo, point, *(args or ("decision", "approve", "D-1")))
    if victims == "process":
        paused.writer.kill()
    else:
        for group in {paused.writer.pid, paused.git_group if victims == "all" else None} - {None}:
            os.killpg(group, signal.SIGKILL)
    paused.resume()
    with (repo.path / ".git/agent.flock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Whatever survived has finished.


def remove_locks_as_told(repo):
    locks = list((repo.path / ".git").rglob("*.lock"))
    refusal = repo.agent("decision", "reject", "D-1", code=3).err
    assert locks and shlex.join(["rm", *sorted(map(str, locks))]) in refusal
    for lock in locks:
        lock.unlink()  # Fails if the write has removed it.


def states(repo):
    return repo.state_of("D-1"), repo.json("list", "waitpoints")[0]["status"]


@pytest.mark.parametrize(
    ("point", "victims"),
    [
        ("before read-tree", "process"),
        ("inside read-tree", "group"),
        ("inside update-ref", "group"),
        ("after update-ref", "all"),
    ],
)
def test_a_write_that_has_begun_to_land_outlives_its_writer(busy, point, victims):
    kill(busy, point, victims)

    assert busy.status() == USERS_WORK
    assert states(busy) == ("approved", "released")
    busy.git("commit", "-m", "docs: mine")
    busy.ask("D-2")
    assert busy.status() == " M README.md\n?? notes\n"


@pytest.mark.parametrize(
    "point", ["after commit-tree", "inside read-tree", "after read-tree", "inside update-ref"]
)
def test_with_every_process_killed_the_next_write_takes_back_the_half_made_one(busy, point):
    kill(busy, point, "all")

    assert states(busy) == ("open", "pending")
    if point.startswith("inside"):
        remove_locks_as_told(busy)
    busy.agent("decision", "reject", "D-1")
    assert busy.status() == USERS_WORK
    assert busy.git("show", ":README.md").out == "Staged.\n"


def test_a_half_made_record_is_removed(busy):
    request = ("decision", "request", "Why?", "--action", "lifestyle", "--resource", "r", "--wait")
    kill(busy, "inside read-tree", "all", *request)

    remove_locks_as_told(busy)
    busy.agent("decision", "reject", "D-1")
    assert busy.status() == USERS_WORK


def test_a_plain_commit_after_the_crash_takes_the_whole_change(busy):
    busy.agent("hooks", "install")
    kill(busy, "before update-ref", "all")

    busy.git("commit", "-m", "docs: mine")
    assert "Agent-Decision: D-1 open -> approved" in busy.message()
    busy.ask("D-2")
    assert states(busy) == ("approved", "released")
    assert busy.status() == " M README.md\n?? notes\n"


def test_what_the_user_did_to_the_same_file_after_the_crash_is_kept(busy):
    kill(busy, "before update-ref", "all")
    busy.edit(D1, rationale="Staged by hand.")
    busy.git("add", D1)
    busy.edit(D1, rationale="Then edited.")

    busy.ask("D-2")
    assert "Staged by hand." in busy.git("show", f":{D1}").out
    assert busy.read_json(D1)["rationale"] == "Then edited."


def test_a_finished_write_that_the_user_uncommitted_stays_staged(busy):
    kill(busy, "before read-tree", "process")
    busy.git("reset", "--soft", "HEAD~")

    busy.ask("D-2")
    assert f"M  {D1}" in busy.status()


def test_the_lock_of_a_commit_whose_editor_is_open_is_not_taken_for_ours(busy):
    kill(busy, "before read-tree", "all")
    editor = "echo open; read -r _; echo 'docs: mine' >"
    with subprocess.Popen(
        ["git", "commit", "--all", "--quiet"],
        cwd=busy.path,
        env=os.environ | {"GIT_EDITOR": editor},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as commit:
        commit.stdout.readline()
        assert "index.lock" in busy.agent("decision", "approve", "D-1", code=3).err
        commit.communicate(b"\n")

    assert commit.returncode == 0
    assert busy.status() == "?? notes\n"
