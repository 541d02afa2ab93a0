"""What holds for the program as a whole."""

import os
import signal
import subprocess
import sys

import pytest

from support.repos import Repo

PROGRAM = [sys.executable, "-P", "-m", "git_agent"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("decisoin", "git agent decision"), ("aprove", "decision approve")]
)
def test_a_mistyped_command_suggests_near_ones(home, typed, meant):
    assert meant in Repo(home).agent(typed, code=2).err


def test_a_read_typed_after_a_kind_is_pointed_out(home):
    assert "hint: git agent show ID" in Repo(home).agent("mission", "show", "M-x", code=2).err


def test_help_needs_no_repository_and_no_man_page(home):
    assert "Check and mend" in Repo(home).git("agent", "-h").out
    assert "Check and mend" in Repo(home).agent("help").out
    assert "--server" in Repo(home).git("agent", "hooks", "install", "--help").out
    assert "--server" in Repo(home).agent("help", "hooks", "install").out


@pytest.mark.parametrize("arguments", [["completion", "bash"], ["-h"], ["log", "--json"]], ids=str)
def test_a_reader_that_has_left_ends_it_quietly(repo, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, *arguments], cwd=repo.path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_ends_it_quietly(repo, tmp_path):
    os.mkfifo(plan := tmp_path / "plan.json")
    with (
        subprocess.Popen(
            [*PROGRAM, "mission", "create", "--from", plan],
            cwd=repo.path,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        plan.open("w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"")
