"""The short cuts through a long history change no verdict."""

import sys
import time
from itertools import permutations

import pytest

from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.history.auditor import Auditor
from support.process import run_program
from support.repos import AGENT, Repo

LONG_AGO = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2015-01-01T00:00:00Z")


def add_empty_commits(repo, count):
    commit = f"commit refs/heads/main\ncommitter A <a@example.com> {int(time.time())} +0000\n"
    first = f"{commit}data 4\nwork\nfrom {repo.rev()}\n"
    repo.git("fast-import", "--quiet", input=first + f"{commit}data 4\nwork\n" * (count - 1))


@pytest.mark.parametrize("before", [0, 298, 299, 300, 600])
def test_an_illegal_commit_is_found_in_any_part_of_a_long_history(repo, before):
    repo.ask("D-1")
    if before:
        add_empty_commits(repo, before)
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    at_fault = repo.rev()
    add_empty_commits(repo, 601 - before)

    findings = repo.json("verify", code=1)["findings"]
    assert [(one["rule"], one["commit"]) for one in findings] == [("self-approval", at_fault)]

    repo.agent("repair")
    assert repo.json("verify")["ok"]


def test_a_gate_reads_the_last_part_of_a_long_history(signed, ana):
    add_empty_commits(signed, 600)
    signed.ask("D-1")
    gate = ("gate", "check", "--action", "architecture", "--resource", "queue-D-1")
    signed.agent(*gate, code=1)
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    signed.agent(*gate)
    assert signed.json("verify") == {"ok": True, "commits": 604, "findings": []}


def test_a_branch_gains_nothing_from_a_repair_that_it_lacks(repo):
    repo.ask("D-1")
    legal = repo.rev()
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    repo.git("branch", "side")
    repo.agent("repair")
    repo.git("switch", "side")
    repo.commit_file("a.txt", "a")

    for order in permutations([legal, repo.rev("main"), repo.rev("side")]):
        opened = Repository(Git.here().elsewhere(repo.path))
        auditor = Auditor.of(opened)
        assert [tip for tip in order if auditor.state(tip).unrepaired] == [repo.rev("side")]
        assert auditor.state(repo.rev("side")).legal.decision("D-1").status == "open"
        opened.store.close()


def test_a_parent_that_ignores_sigchld_hides_no_exit_code(repo):
    add_empty_commits(repo, 600)
    ignore = "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
    python = [sys.executable, "-c", f"{ignore}; os.execvp('git-agent', sys.argv)"]

    assert run_program([*python, "verify", "--json"], repo.path).expect(0).json["ok"]
    assert "names no commit" in run_program([*python, "verify", "nil"], repo.path).expect(1).err


def test_refs_held_still_are_listed_as_git_lists_them(repo):
    repo.git("tag", "v1")
    repo.git("switch", "--create", "main-line")
    repo.commit_file("a.txt", "a")
    repo.git("tag", "v2")
    opened = Repository(Git.here().elsewhere(repo.path))
    questions = [(), ("refs/heads/main",), ("refs/tags",), ("refs/tags/*1",), ("--merged=main",)]
    expected = [opened.refs(*patterns) for patterns in questions]
    with opened.refs_held_still():
        assert [opened.refs(*patterns) for patterns in questions] == expected


def set_up(repo, env):
    repo.agent("init", "--no-hooks", env=env)
    repo.agent("decision", "request", "Ship?", "--action", "release", "--resource", "v1", env=env)


@pytest.mark.parametrize("shape", ["in line", "on a side"])
def test_a_deleted_project_is_found_whatever_its_dates(tmp_path, shape):
    repo = Repo.create(tmp_path / "work")
    repo.git("commit", "--allow-empty", "-m", "begin", env=LONG_AGO)
    beginning = repo.rev()
    set_up(repo, LONG_AGO)
    files = repo.rev("HEAD~:")
    repo.git("rm", "-r", ".agent")
    repo.git("commit", "-m", "tidy", env=LONG_AGO)
    if shape == "on a side":
        parents = ("-p", beginning, "-p", "HEAD")
        merge = repo.git("commit-tree", *parents, "-m", "join", "HEAD:", env=LONG_AGO)
        repo.git("reset", merge.out.strip())
    repo.git("read-tree", "-um", files)
    repo.git("commit", "-m", "begin again")

    assert "record-deleted" in repo.agent("verify", code=1).rules
