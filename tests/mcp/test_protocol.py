"""The server's conduct on the wire: cancellation, roots, progress and time limits."""

import itertools
import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from git_agent.errors import BadUsage
from git_agent.git.process import Git
from git_agent.mcp.worktree import git_for_call
from support.repos import Repo

pytest.importorskip("mcp")
QUESTION = {"prompt": "Split it?", "action": "architecture", "resource": "app", "id": "D-1"}


class Client:
    def __init__(self, server, roots):
        self.server, self.roots, self.progress = server, roots, []
        self._ids = itertools.count(1)

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def start(self, method, **params):
        self.send(id=(id := next(self._ids)), method=method, params=params)
        return id

    def result(self, id):
        for message in map(json.loads, self.server.stdout):
            if message.get("method") == "roots/list":
                roots = [{"uri": root.as_uri()} for root in self.roots]
                self.send(id=message["id"], result={"roots": roots})
            elif message.get("method") == "notifications/progress":
                self.progress.append(message["params"])
            elif message.get("id") == id:
                return message["result"]
        raise EOFError

    def call(self, name, **arguments):
        id = self.start("tools/call", name=name, arguments=arguments, _meta={"progressToken": 1})
        return self.result(id)["structuredContent"]


@contextmanager
def connected(repo, *options, roots=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git-agent", "mcp", *options], cwd=repo.path, **pipes) as server:
        client = Client(server, roots)
        hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "robo", "version": "1"}}
        can = {"roots": {}} if roots else {}
        client.result(client.start("initialize", capabilities=can, **hello))
        client.send(method="notifications/initialized")
        yield client


def plan_a_check(repo, fifo, command):
    os.mkfifo(fifo)
    repo.agent("mission", "create", "Wait", "--id", "M-x", "--milestone", "Long")
    repo.agent("contract", "add", "M-x/1", "It ends", "--command", command)


@pytest.mark.parametrize("ending", ["cancel", "hang up", "terminate"])
def test_giving_up_stops_the_command_with_its_children_and_commits_nothing(repo, tmp_path, ending):
    fifo = tmp_path / "fifo"
    plan_a_check(repo, fifo, f"sleep 3600 >{fifo} & wait")
    before = repo.git("rev-parse", "HEAD")
    with connected(repo) as client:
        id = client.start("tools/call", name="milestone_validate", arguments={"id": "M-x/1"})
        with fifo.open() as held_by_the_child:
            if ending == "cancel":
                client.send(method="notifications/cancelled", params={"requestId": id})
            elif ending == "hang up":
                client.server.stdin.close()
            else:
                client.server.terminate()
            assert held_by_the_child.read() == ""
    assert repo.git("rev-parse", "HEAD") == before


def test_a_long_call_answers_in_time_and_a_repeat_waits_for_the_same_run(repo, tmp_path):
    fifo, runs = tmp_path / "fifo", tmp_path / "runs"
    plan_a_check(repo, fifo, f"echo run >>{runs}; cat {fifo}")
    with connected(repo, "--timeout", "0.2") as client:
        while not runs.exists():
            assert client.call("milestone_validate", id="M-x/1")["outcome"] == "timeout"
        assert not client.call("milestone_validate", id="M-x/1")["ok"]
        assert "It ends" in client.progress[-1]["message"]
        fifo.write_text("done")
        while "outcome" in (answer := client.call("milestone_validate", id="M-x/1")):
            pass
    assert (answer["ok"], answer["output"], runs.read_text()) == (True, "done", "run\n")


def test_a_call_lands_in_the_client_s_worktree_with_all_its_arguments_or_not_at_all(repo, tmp_path):
    side = tmp_path / "side #1"
    repo.git("worktree", "add", "-b", "side", side)
    with connected(repo, roots=[side]) as client:
        refusal = client.call("decision_request", option=["a", "b"], **QUESTION)["error"]
        assert refusal["hints"] == ["did you mean options?"]
        assert client.call("decision_request", **QUESTION)["commit"]
        assert client.call("list", kind="decisions", worktree=str(repo.path))["total"] == 0
    assert (side / ".agent/decisions/D-1.json").exists()


def test_the_server_keeps_to_its_own_repository(plain, tmp_path):
    one, two, other = tmp_path / "one", tmp_path / "two", Repo.create(tmp_path / "other").path
    for worktree in (one, two):
        plain.git("worktree", "add", worktree)

    def chosen(*roots, named=None, launch=plain.path):
        uris = [root.as_uri() for root in roots]
        return git_for_call(Git.here().elsewhere(launch), uris, named).directory.resolve()

    assert chosen(other, tmp_path / "gone") == chosen(one, plain.path) == plain.path
    assert chosen(other, one) == chosen(one, launch=tmp_path) == one
    assert chosen(one, two, named="../two") == two
    with pytest.raises(BadUsage, match="several worktrees"):
        chosen(one, two)
    for folder in (other, tmp_path, plain.path / ".git", tmp_path / "gone"):
        with pytest.raises(BadUsage, match="not a folder in a worktree"):
            chosen(other, named=str(folder))
