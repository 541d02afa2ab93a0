"""Serving plain functions of a session as tools."""

import inspect
import json
import os
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from git_agent.errors import AgentError, BadUsage, CannotRun
from git_agent.git.actor import ACTOR_VARIABLE
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.mcp import asking, reading, working
from git_agent.records.codec import explain
from git_agent.text import inert_json, one_line
from git_agent.write.session import Session

Tool = Callable[..., dict[str, Any]]
_INSTRUCTIONS = """\
Decisions and missions are commits in this repository. Call `resume` first. Before a risky step,
call `decision_request`, push your branch, and `wait`; go on only if `ok` is true. Only a person
gives verdicts. Never edit files under .agent/ to get past a refusal."""
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_RUNS_COMMANDS = ToolAnnotations(read_only_hint=False, destructive_hint=True)


def serve(actor: str | None) -> None:
    """Meanwhile the package points file descriptor 1 at stderr, so no child writes on the wire."""
    server: MCPServer[None] = MCPServer(
        "git-agent", instructions=_INSTRUCTIONS, version=version("git-agent"), log_level="WARNING"
    )
    groups = (
        (reading.TOOLS, _READS),
        ((*asking.TOOLS, *working.TOOLS), _ADDS),
        (working.TOOLS_THAT_RUN_COMMANDS, _RUNS_COMMANDS),
    )
    for tools, annotations in groups:
        for tool in tools:
            name, description = tool.__name__.rstrip("_"), inspect.getdoc(tool)
            server.add_tool(_adapted(tool, actor), name, None, description, annotations)
    server.run("stdio")


def _adapted(tool: Tool, actor: str | None) -> Callable[..., CallToolResult]:
    """The package reads the schema from a signature, in which a context replaces the session."""

    def call(context: Context[Any, Any], **arguments: Any) -> CallToolResult:
        try:
            return _result(_call(tool, actor or _default_actor(context), arguments))
        except AgentError as error:
            return _result({"error": error.as_json()})

    _, *own = inspect.signature(tool).parameters.values()
    context = inspect.Parameter("context", inspect.Parameter.POSITIONAL_ONLY, annotation=Context)
    parameters = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in (context, *own)]
    vars(call)["__signature__"] = inspect.Signature(parameters, return_annotation=CallToolResult)
    call.__name__ = tool.__name__
    return call


def _call(tool: Tool, actor: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Each call opens the repository afresh, since others change it between calls."""
    repo = Repository(Git.here())
    try:
        with closing(repo.store):
            return tool(Session(repo, actor), **arguments)
    except ValidationError as error:
        raise BadUsage(explain(error)[0], "correct that value; nothing was written") from None
    except OSError as error:
        raise CannotRun(str(error)) from None


def _default_actor(context: Context[Any, Any]) -> str:
    """Never user.email: an agent's steps must not go under the name of whoever launched it."""
    client = context.session.client_params
    name = one_line(client.client_info.name)[:100].strip() if client else ""
    return os.environ.get(ACTOR_VARIABLE) or f"agent:{name or 'mcp'}"


def _result(answer: dict[str, Any]) -> CallToolResult:
    text = inert_json(json.dumps(answer, ensure_ascii=False))
    # A path that is not UTF-8 reaches us with lone surrogates, which the wire cannot carry.
    structured = json.loads(json.dumps(answer, ensure_ascii=False).encode(errors="replace"))
    content = TextContent(type="text", text=text)
    return CallToolResult(
        content=[content], structured_content=structured, is_error="error" in answer
    )
