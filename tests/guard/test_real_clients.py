"""What `integrate` writes, as the real programs read it."""

import re

import pytest

from support.clients import agent_calls, agent_runs, person_runs, run_client

ASK, RUN = "git agent ask --command 'sh deploy.sh'", "git agent gate run -- sh deploy.sh"


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_client_is_briefed_is_denied_asks_and_runs_the_command_once(signed, ana, home, client):
    pytest.importorskip("mcp")
    signed.mission()
    signed.write("deploy.sh", "echo deployed >>~/runs\n")
    signed.agent("integrate", "--client", client)
    signed.commit()
    signed.agent("policy", "guard", "deploy.sh*", "--sign-with", ana.private)

    ask, run = [agent_runs(f"{ASK} --id D-1 --no-wait")], agent_runs(RUN)
    if client == "codex":  # Its sandbox keeps the shell from writing to .git.
        ask.append(agent_calls("ask", command="sh deploy.sh", id="D-1", no_wait=True))
        run = agent_calls("gate_run", command=["sh", "deploy.sh"])
    deploy = agent_runs("cd . && sh deploy.sh")
    approve = person_runs(f"git agent approve D-1 --key {ana.private} </dev/null")
    session = run_client(client, signed, [deploy, *ask, approve, run, run, deploy])

    assert "Move the queue" in session.opening
    assert "Never give a verdict yourself" in session.opening
    assert re.search(r"git.agent.*milestone_start", session.opening)
    denied, asked, *_, second_run, denied_again = session.results
    assert ASK in denied and RUN in denied and ASK in denied_again
    assert ("MCP tool" if client == "codex" else "D-1") in asked
    assert "nothing ran" in second_run
    assert (home / "runs").read_text() == "deployed\n"
