"""An agent acts under its own name, and never answers for a person."""

import pytest

from support.repos import AGENT, LEAD

CODEX = {"CODEX_THREAD_ID": "7"}
ASK = ("decision", "request", "Drop it?", "--action", "destructive", "--resource", "db")


@pytest.mark.parametrize(
    ("env", "actor"),
    [
        ({"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDECODE": "1"}, "agent:claude"),
        (CODEX, "agent:codex"),
        ({"GEMINI_CLI": "1"}, "agent:gemini"),
        ({"CURSOR_AGENT": "1"}, "agent:cursor"),
        ({"COPILOT_AGENT": "1"}, "agent:vscode"),
        ({"CLAUDECODE": "1", "CURSOR_TRACE_ID": "7"}, LEAD),
        ({"GEMINI_CLI": "1", "GIT_AGENT_ACTOR": "bo@example.com"}, "bo@example.com"),
    ],
)
def test_a_clients_shell_tool_does_not_inherit_the_users_address(repo, env, actor):
    assert f"new -> open by {actor}\n" in repo.agent(*ASK, env=env).out


def test_an_agent_gives_no_verdict_under_any_name(repo):
    repo.ask("D-1")
    for verb, options, env in [
        ("approve", (), CODEX),
        ("reject", ("--as", LEAD), CODEX),
        ("revise", ("--as", LEAD), {"GIT_AGENT_ACTOR": AGENT}),
        ("approve", ("--as", "Agent:other"), {}),
    ]:
        assert "is an agent" in repo.agent("decision", verb, "D-1", *options, env=env, code=1).err

    assert "will be unsigned" in repo.agent("wait", "D-1", "--timeout", "0", code=3).out
    repo.agent("decision", "approve", "D-1", env={"CLAUDECODE": "1"})
    assert "is an agent" in repo.agent("decision", "revoke", "D-1", env=CODEX, code=1).err


def test_the_commit_hook_names_the_agent_and_refuses_its_verdict(hooked):
    hooked.ask("D-1")
    hooked.approve_by_hand("D-1")
    assert "is an agent" in hooked.git("commit", "-am", "chore: answer", env=CODEX, code=1).err

    hooked.git("restore", ".agent")
    hooked.edit(".agent/decisions/D-1.json", prompt="Use SQLite?")
    hooked.git("commit", "-am", "chore: reword", env=CODEX)
    assert "open -> open by agent:codex" in hooked.message()


def test_an_agent_never_signs_with_the_configured_key(signed, ana):
    signed.git("config", "agent.signingKey", ana.private)
    signed.ask("D-1", "--wait")
    signed.ask("D-2")
    signed.agent("decision", "approve", "D-1", "--as", LEAD, env=CODEX, code=1)
    signed.agent("decision", "reject", "D-1")
    (waitpoint,) = signed.json("list", "waitpoints")
    before = signed.rev()

    signed.agent("decision", "supersede", "D-1", "--by", "D-2", env=CODEX, code=1)
    signed.agent("waitpoint", "cancel", waitpoint["waitpoint_id"], "--as", AGENT, code=1)
    assert signed.rev() == before
