"""Guarded commands: one yes is one run, of that command, in that folder, on that code."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from git_agent.errors import Refused
from git_agent.git.ssh_keygen import read_public_key
from git_agent.guard.approval import action_of
from git_agent.records import gate_subject
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import Scheme, ShellCommand
from git_agent.records.policy import Policy
from support.prepared import built_once
from support.repos import Repo
from support.tools import call_tool

DEPLOY = ("./deploy.sh", "eu west")
ASK = ("ask", "--command", "./deploy.sh 'eu west'", "--no-wait", "--as", "agent:builder")


@pytest.fixture
@built_once
def deployable(signed, ana):
    """infra/deploy.sh is guarded. It notes each run in the home folder, and exits with 7."""
    signed.write("infra/deploy.sh", '#!/bin/sh\necho "${PWD##*/} $1" >>~/runs\nexit 7\n')
    (signed.path / "infra/deploy.sh").chmod(0o755)
    signed.commit()
    guard = ("deploy.sh*", "--action", "destructive")
    signed.agent("policy", "guard", *guard, "--sign-with", ana.private)
    return signed


def in_infra(repo):
    return Repo(repo.path / "infra")


def runs():
    file = Path.home() / "runs"
    return file.read_text().splitlines() if file.exists() else []


def test_a_yes_covers_one_run_of_that_command_folder_and_code(deployable, server, ana, tmp_path):
    approver, infra = server.clone(tmp_path / "ana"), in_infra(deployable)
    deployable.git("switch", "--create", "topic")
    deployable.commit_file("infra/main.tf", "size = 2\n")
    infra.agent(*ASK, "--id", "D-1")
    assert "git agent approve D-1" in infra.agent("gate", "run", "--", *DEPLOY, code=1).err
    sheet = approver.agent("approve", "D-1", "--key", ana.private).err
    shown = ("destructive", "Run ./deploy.sh 'eu west'", "folder infra", "+size = 2", "one use")
    assert [one for one in shown if one not in sheet] == []

    infra.agent("gate", "run", "--", "./deploy.sh", "eu", "west", code=1)
    deployable.agent("gate", "run", "--", *DEPLOY, code=1)
    deployable.write("infra/more.tf", "size = 9\n")
    assert "infra/more.tf" in infra.agent("gate", "run", "--", *DEPLOY, code=1).err
    deployable.commit()
    infra.agent("gate", "run", "--", *DEPLOY, code=1)
    assert "infra/more.tf" in infra.agent("wait", "D-1", "--timeout", "0", code=1).out
    deployable.git("reset", "--hard", "HEAD~")
    assert runs() == []

    assert "git agent gate run -- ./deploy.sh 'eu west'" in infra.agent(*ASK).err
    racers = [infra, in_infra(deployable.clone(tmp_path / "second"))]
    racers[1].git("remote", "set-url", "origin", server.path)
    racers[1].git("remote", "set-head", "origin", "main")
    with ThreadPoolExecutor() as pool:
        ran = list(pool.map(lambda r: r.agent("gate", "run", "--", *DEPLOY, code=None), racers))
    assert (sorted(one.code for one in ran), runs()) == ([1, 7], ["infra eu west"])
    infra.agent("gate", "run", "--", *DEPLOY, code=1)
    assert "exit 7" in infra.agent("show", "D-1").out
    assert infra.json(*ASK)["outcome"] == "open"


def test_an_approver_may_allow_many_runs_and_the_tools_do_the_same(deployable, ana):
    asked = call_tool(deployable, "ask", command="cd infra && ./deploy.sh x", id="D-1", timeout=0)
    assert asked["run"] == ["sh", "-c", "cd infra && ./deploy.sh x"]
    deployable.agent("approve", "D-1", "--reusable", "--key", ana.private)
    assert call_tool(deployable, "gate_run", command=asked["run"])["exit_code"] == 7
    deployable.agent("gate", "run", "--", *asked["run"], code=7)
    assert runs() == ["infra x", "infra x"]


def test_a_secret_or_uncommitted_code_is_not_asked_about(deployable):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"
    assert "secret" in deployable.agent("ask", "--command", f"deploy -t {token}", code=1).err
    deployable.write("README.md", "Edited.\n")
    assert "README.md" in in_infra(deployable).agent(*ASK, code=1).err
    assert deployable.json("list", "decisions", "--status", "open") == []


def test_a_later_guard_gives_the_action_unless_it_is_weaker(ana, bo):
    guards = [{"commands": ["tf *"]}, {"commands": ["tf destroy*"], "action": "destructive"}]
    policy = Policy(format=2, project="p", guard=guards)

    def action(*words):
        return action_of(ShellCommand(".", words), policy)

    assert action("tf", "apply") == action("ls") == "external_side_effect"
    assert action("sudo", "tf", "destroy") == action("sh", "-c", "tf destroy >x") == "destructive"
    with pytest.raises(Refused, match="several actions"):
        action("sh", "-c", "tf apply; tf destroy")

    approvers = [{"name": one.name, "keys": [read_public_key(one.public)]} for one in (ana, bo)]
    policy = policy.evolve(approver=approvers, quorum={"external_side_effect": 2})
    assert action("tf", "destroy") == "external_side_effect"


def test_a_command_s_gate_has_one_spelling():
    command = ShellCommand("a b", ("x", "&&", "it's\n@"))
    assert gate_subject.command_in(gate_subject.command("merge", command, "0" * 64)) == command
    for other in ("command:deploy", f"command:cd . && x; y@{'0' * 64}", "command:cd . && x@v1"):
        assert Scheme.of(Gate(action="merge", resource_ref=other)) is Scheme.NAMED
