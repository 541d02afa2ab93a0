"""Driving the real Claude Code, Codex CLI and Gemini CLI, with no account and no network.

.ci/run installs them, and names their folder in AGENT_CLIENTS.
"""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import model_server
from support.process import needs, run_program

_URL = f"http://127.0.0.1:{model_server.PORT}"
_NO_NETWORK = ["unshare", "--map-root-user", "--net"]


def agent_runs(line):
    """A step: the model calls the client's shell tool."""
    return {"by": "agent", "line": line}


def agent_calls(tool, **arguments):
    """A step: the model calls one of our MCP tools. Only Codex's script can."""
    return {"by": "agent", "tool": tool, "arguments": arguments}


def person_runs(line):
    """A step: a line runs outside the client, in the test's environment, before the next turn."""
    return {"by": "person", "line": line}


@dataclass
class Session:
    opening: str
    """The first request to the model, as JSON text: instructions, context and tools."""
    results: list[str]
    """What the model was told of each of its commands."""


def run_client(client, repo, steps):
    """Play the steps in one session of a real client, which starts in the repository's top."""
    program = shutil.which(client, path=os.environ.get("AGENT_CLIENTS", ""))
    if not program:
        pytest.skip(f"{client} is not in $AGENT_CLIENTS")
    for tool in ("node", "unshare", "ip"):
        needs(tool)
    if run_program([*_NO_NETWORK, "true"], repo.path).code:
        pytest.skip("unshare cannot make a network namespace here")

    prepare, results_in = _CLIENTS[client]
    arguments, variables = prepare(Path.home(), repo.path)
    kept = ("HOME", "PATH", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
    job = {
        "client": client,
        "command": [program, *arguments],
        "env": {**{name: os.environ[name] for name in kept}, **variables},
        "folder": str(repo.path),
        "steps": steps,
    }
    # -P, or support/http.py would hide the standard library's.
    command = [*_NO_NETWORK, sys.executable, "-P", model_server.__file__]
    turns = run_program(command, repo.path, input=json.dumps(job)).expect(0).json
    return Session(json.dumps(turns[0]), list(results_in(turns[-1])))


def _claude(home, top):
    variables = {
        "ANTHROPIC_BASE_URL": _URL,
        "ANTHROPIC_API_KEY": "x",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Claude otherwise begins without an MCP server that is slow to start, as on a busy machine.
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000",
        "MCP_TIMEOUT": "120000",
    }
    return ["-p", "go", "--allowedTools", "Bash"], variables


def _claude_results(request):
    for message in request["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        yield from (str(block["content"]) for block in blocks if block["type"] == "tool_result")


def _codex(home, top):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(
        'model = "m"\nmodel_provider = "l"\n'
        f'model_providers.l = {{name = "l", base_url = "{_URL}/v1", wire_api = "responses"}}\n'
        f'projects."{top}".trust_level = "trusted"\n'
    )
    # Codex otherwise begins without an MCP server that is slow to start, as on a busy machine.
    patience = ["-c", "mcp_optional_startup_grace_ms=120000"]
    patience += ["-c", "mcp_servers.git-agent.startup_timeout_sec=120"]
    allowed = ["-c", 'mcp_servers.git-agent.tools.gate_run.approval_mode="approve"']
    return ["exec", *patience, *allowed, "-s", "workspace-write", "go"], {}


def _codex_results(request):
    return (str(item["output"]) for item in request["input"] if "output" in item)


def _gemini(home, top):
    (home / ".gemini").mkdir(exist_ok=True)
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    variables = {
        "GEMINI_API_KEY": "x",
        "GOOGLE_GEMINI_BASE_URL": _URL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return ["-m", "gemini-2.5-flash", "--yolo", "-p", "go"], variables


def _gemini_results(request):
    for part in (part for content in request["contents"] for part in content["parts"]):
        if "functionResponse" in part:
            yield "\n".join(map(str, part["functionResponse"]["response"].values()))


_CLIENTS = {
    "claude": (_claude, _claude_results),
    "codex": (_codex, _codex_results),
    "gemini": (_gemini, _gemini_results),
}
