"""What `integrate` writes, as the real programs read it."""

import re

import pytest

from support.clients import agent_runs, person_runs, run_client

GUARD = '\n[[guard]]\ncommands = ["touch deployed*"]\naction = "external_side_effect"\n'


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_client_is_briefed_has_our_tools_and_is_denied_a_guarded_command(repo, client):
    pytest.importorskip("mcp")
    repo.mission()
    repo.agent("integrate", "--client", client)
    repo.commit()
    policy = repo.path / ".agent/policy.toml"
    repo.write(".agent/policy.toml", policy.read_text() + GUARD)

    steps = [
        agent_runs("touch deployed-early"),
        person_runs("git commit --quiet --all --message 'chore: guard deployments'"),
        agent_runs("cd . && env A=1 touch deployed"),
    ]
    session = run_client(client, repo, steps)

    assert "Move the queue" in session.opening
    assert "Never give a verdict yourself" in session.opening
    assert re.search(r"git.agent.*milestone_start", session.opening)
    assert "git agent ask --command 'env A=1 touch deployed'" in session.results[1]
    assert [file.name for file in repo.path.glob("deployed*")] == ["deployed-early"]
