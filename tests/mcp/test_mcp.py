"""The server as a process of its own, driven by the mcp package's client."""

import asyncio
import os
import sys

import pytest

from support.process import run_program

PLAN = {
    "id": "M-x",
    "title": "Move the queue",
    "milestones": [
        {"title": "Code", "assertions": [{"text": "Built", "command": "echo noise; test -f done"}]},
        {"title": "Look", "assertions": [{"text": "It looks right", "reviewed": True}]},
    ],
}
TOOLS = {
    *("resume", "status", "next", "show", "list", "wait", "search"),
    *("decision_request", "decision_reopen", "decision_cancel", "waitpoint_expire"),
    *(f"mission_{verb}" for verb in ("create", "activate", "block", "resume", "complete")),
    *(f"milestone_{verb}" for verb in ("start", "block", "fail", "attest", "validate", "pass")),
    "milestone_release",
    "decision_comment",
    *("mission_edit", "milestone_reopen"),
    *("milestone_waive", "run_start", "run_finish", "handoff_create", "handoff_accept"),
    *("ask", "submit", "sync", "gate_run", "decision_refresh", "mission_cancel"),
    *(f"contract_{verb}" for verb in ("add", "edit", "remove")),
}


def drive(repo, scenario, *options):
    """Launch the server just as the entry that `integrate` writes says to."""
    mcp = pytest.importorskip("mcp")
    repo.agent("integrate")
    repo.commit()
    entry = repo.read_json(".mcp.json")["mcpServers"]["git-agent"]
    entry["args"] += options
    server = mcp.StdioServerParameters(**entry, cwd=repo.path, env=dict(os.environ))
    strays = []

    async def on_message(message):
        strays.extend([message] if isinstance(message, Exception) else [])

    async def connect():
        who = mcp.types.Implementation(name="robo", version="1")
        async with mcp.Client(server, client_info=who, message_handler=on_message) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert bool(result.is_error) == fails, result.content
                return result.structured_content

            await scenario(client, call)

    asyncio.run(connect())
    assert strays == []


def test_a_client_asks_waits_and_advances_and_cannot_act_as_the_person(signed, ana):
    signed.git("config", "agent.signingKey", ana.private)

    async def scenario(client, call):
        assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
        await call("mission_create", plan=PLAN)
        await call("mission_activate", id="M-x")
        assert len((await call("next"))["ready"]) == 2
        started = await call("milestone_start", id="M-x/1")
        assert started["steps"][0]["actor"] == "agent:robo"
        await call("run_start")
        failure = await call("milestone_pass", fails=True, id="M-x/1")
        assert failure["error"]["findings"][0]["rule"] == "milestone-evidence"
        assert failure["output"] == "noise\n"
        assert (await call("resume"))["failing_assertions"]
        signed.commit_file("done", "")
        assert (await call("milestone_validate", id="M-x/1"))["ok"]
        await call("milestone_pass", id="M-x/1")

        refusal = await call("milestone_attest", True, id="M-x/2", assertion="1", seen="Fine")
        assert "only a person" in refusal["error"]["message"]
        await call("decision_request", True, prompt=" ", action="release", resource="v1")
        await call("decision_request", prompt="So?", proposal="README.md", wait=True, id="D-1")
        assert (await call("wait", id="D-1", timeout=0))["outcome"] == "timeout"
        waiting = asyncio.create_task(call("wait", id="D-1"))
        assert (await call("status"))["waiting"][0]["id"] == "D-1"
        signed.git("agent", "decision", "approve", "D-1")
        assert (await waiting)["ok"]
        assert "1 of 1 signed approvals" in (await call("show", id="D-1"))["page"]
        assert (await call("list", kind="milestones", status="passed"))["total"] == 1
        await call("handoff_create", next_action="Have it looked at")
        await call("run_finish")

    drive(signed, scenario, "--all-tools")
    assert signed.json("verify")["ok"]


def test_the_usual_list_is_short_and_the_other_tools_still_answer(repo):
    async def scenario(client, call):
        listed = {tool.name for tool in (await client.list_tools()).tools}
        assert {"next", "submit", "ask", "decision_refresh", "contract_edit"} < listed < TOOLS
        assert (len(listed), "mission_edit" in listed) == (27, False)
        await call("mission_create", plan=PLAN)
        assert (await call("mission_edit", id="M-x", title="New"))["record"]["title"] == "New"
        assert "no argument" in str(await call("mission_edit", True, id="M-x", titel="Old"))
        await call("mission_activate", id="M-x")
        assert (await call("next", start=True))["id"] == "M-x/MS-001"
        await call("milestone_release", id="M-x/1")
        await call("milestone_start", id="M-x/1", take=True)
        repo.commit_file("done", "")
        assert (await call("submit", land=True))["outcome"] == "landed"
        reopened = await call("milestone_reopen", id="M-x/1", reason="It leaks")
        assert reopened["record"]["status"] == "in_progress"

    drive(repo, scenario)


def test_without_the_extra_the_command_says_how_to_get_it(plain):
    script = "import sys; sys.modules['mcp'] = None; from git_agent.__main__ import main; main()"
    result = run_program([sys.executable, "-c", script, "mcp"], plain.path).expect(3)
    assert (result.out, "pip install 'mcp>=2'" in result.err) == ("", True)
