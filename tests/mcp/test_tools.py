"""Tools are commands: one declaration gives both, and none of them can act as a person."""

from copy import copy

import pytest

from git_agent.cli.table import COMMANDS
from git_agent.command.declare import as_tool
from git_agent.errors import Refused
from git_agent.mcp.tools import CommandTool
from git_agent.setup.entries import PUBLISHING_TOOLS
from support.repos import AGENT
from support.tools import call_tool, console_in, tools

VERDICTS = [f"decision {verb}" for verb in ("approve", "reject", "revise", "record", "revoke")]
POLICY_EDITS = ["init", "policy add-approver", "policy propose", "policy apply"]
SIGNING = ["decision supersede", "waitpoint cancel", "mission block", "redact", "import"]


def declared(name):
    first, _, verb = name.partition(" ")
    command = COMMANDS[first].load()
    return copy(command.commands[verb] if verb else command)


@pytest.mark.parametrize("name", VERDICTS + POLICY_EDITS)
def test_a_verdict_or_a_policy_edit_cannot_be_declared_a_tool(name):
    with pytest.raises(TypeError, match="is for a person"):
        as_tool("writes", unsigned=True)(declared(name))


@pytest.mark.parametrize("name", SIGNING)
def test_a_key_is_never_an_argument(name):
    with pytest.raises(TypeError, match="is for a person"):
        as_tool("writes")(declared(name))
    with pytest.raises(TypeError, match="cannot offer key_file"):
        as_tool("writes", unsigned=True, key_file="key")(declared(name))


def test_a_tool_takes_no_file_of_the_server():
    command = as_tool("reads")(declared("policy try"))
    with pytest.raises(TypeError, match="cannot take a file"):
        CommandTool(["policy", "try"], command, command.tool).signature()


def test_a_refusal_does_not_advise_the_same_call(repo):
    def refuse(*_, **__):
        raise Refused("not now", "git agent submit M-x/1 --land", "git agent submit M-x/1")

    command = declared("submit")
    command.callback = refuse
    with console_in(repo.path) as console:
        tool = CommandTool(["submit"], command, command.tool)
        answer = tool.call(console, {"id": "M-x/1", "land": True})
    assert answer["error"]["hints"] == ["git agent submit M-x/1"]


def test_a_server_cannot_sign_even_if_it_runs_the_verdict_command(signed, ana):
    signed.ask("D-1")
    signed.git("config", "agent.signingKey", ana.private)
    before = signed.git("rev-parse", "HEAD")
    for key in ([], ["--key", str(ana.private)]):
        with console_in(signed.path, "ana") as console, pytest.raises(Exception, match="nothing"):
            declared("decision approve").main(["D-1", *key], standalone_mode=False, obj=console)
    assert signed.git("rev-parse", "HEAD") == before


def test_status_answers_as_the_command_does(repo):
    repo.ask("D-1")
    assert call_tool(repo, "status") == repo.json("status", "--as", AGENT)


def test_a_call_uses_its_own_folder_and_reads_no_value_as_an_option(repo):
    repo.commit_file("docs/plan.md", "A plan\n")
    asked = {"prompt": "--help", "proposal": "plan.md", "expires_in": 600, "id": "D-1"}
    with console_in(repo.path / "docs") as console:
        answer = tools()["decision_request"].call(console, asked)
    assert answer["record"]["prompt"] == "--help"
    assert "docs/plan.md" in answer["record"]["gate"]["resource_ref"]
    assert [step["kind"] for step in answer["steps"]] == ["decision", "waitpoint"]


def test_a_usage_error_names_the_tool_s_arguments(repo):
    answer = call_tool(repo, "decision_request", prompt="So?", delete="main", commit="HEAD")
    assert answer["error"]["message"] == "commit goes with release or force_push"


def test_a_canceled_call_commits_nothing_even_if_it_never_waits(repo):
    before = repo.git("rev-parse", "HEAD")

    def give_up():
        raise KeyboardInterrupt

    with console_in(repo.path, check_canceled=give_up) as console, pytest.raises(KeyboardInterrupt):
        tools()["run_start"].call(console, {})
    assert repo.git("rev-parse", "HEAD") == before


def test_a_field_given_to_the_tool_is_stored_and_outlives_a_refresh(repo):
    gate = {"action": "architecture", "resource": "queue"}
    call_tool(repo, "decision_request", prompt="So?", id="D-1", task="T-7", **gate)
    call_tool(repo, "decision_cancel", id="D-1", reason="Not yet")
    again = repo.json("decision", "refresh", "D-1", "--id", "D-2")["record"]
    kept = [again[key] for key in ("decision_id", "task_id", "rationale", "resolved_by")]
    assert kept == ["D-2", "T-7", "", None]


def test_codex_is_set_up_to_call_exactly_the_tools_that_publish():
    assert {*PUBLISHING_TOOLS} == {name for name, t in tools().items() if t.effect == "publishes"}


def test_wait_sees_a_verdict_that_only_the_remote_has(signed, server, ana, tmp_path):
    assert call_tool(signed, "ask", prompt="So?", id="D-1", no_wait=True)["shared"]
    server.clone(tmp_path / "ana").agent("approve", "D-1", "--key", ana.private)
    assert not call_tool(signed, "wait", id="D-1", timeout=0, fetch=False)["ok"]
    assert call_tool(signed, "wait", id="D-1", timeout=0)["ok"]


def test_a_contract_change_and_a_cancellation_can_be_asked_for(signed):
    signed.agent("mission", "create", "Ship", "--id", "M-x", "--milestone", "Code")
    call_tool(signed, "contract_add", id="M-x/1", text="It builds", command="make")
    call_tool(signed, "mission_activate", id="M-x")
    edit = {"id": "M-x/1", "assertion": "1", "command": "true"}
    assert "error" in call_tool(signed, "contract_edit", **edit)
    for name, arguments in (("contract_edit", edit), ("mission_cancel", {"id": "M-x"})):
        asked = call_tool(signed, name, request=True, reason="Too slow", **arguments)
        assert asked["record"]["status"] == "open"
