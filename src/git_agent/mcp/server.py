"""Serving the tools over stdin and stdout."""

import inspect
import json
import os
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib.metadata import version
from typing import Any

import anyio.from_thread
import click
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from git_agent.command.capture import CapturingConsole
from git_agent.command.declare import Effect
from git_agent.git.actor import ACTOR_VARIABLE
from git_agent.git.process import Git
from git_agent.mcp.tools import CommandTool, tools_of
from git_agent.text import inert_json, one_line

_INSTRUCTIONS = """\
Decisions and missions are commits in this repository. Call `resume` first. Before a risky step,
call `decision_request`, push your branch, and `wait`; go on only if `ok` is true. Only a person
gives verdicts. Never edit files under .agent/ to get past a refusal."""
_ANNOTATIONS: dict[Effect, ToolAnnotations] = {
    "reads": ToolAnnotations(read_only_hint=True),
    "writes": ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
    "runs commands": ToolAnnotations(read_only_hint=False, destructive_hint=True),
}


def serve(commands: Iterable[click.Command], actor: str | None) -> None:
    """Serve those of the commands that are tools, until the client hangs up.

    The mcp package points file descriptor 1 at stderr meanwhile, so no child writes on the wire.
    """
    server: MCPServer[None] = MCPServer(
        "git-agent", instructions=_INSTRUCTIONS, version=version("git-agent"), log_level="WARNING"
    )
    for tool in tools_of(commands):
        annotations = _ANNOTATIONS[tool.effect]
        server.add_tool(_handler(tool, actor), tool.name, None, tool.description, annotations)
    server.run("stdio")


def _handler(tool: CommandTool, actor: str | None) -> Callable[..., CallToolResult]:
    """Return the function that answers calls. The mcp package reads the schema from it."""

    def handle(context: Context[Any, Any], **arguments: Any) -> CallToolResult:
        # Each call opens the repository afresh, since others change it between calls.
        name = actor or _default_actor(context)
        console = CapturingConsole(Git.here(), name, anyio.from_thread.check_cancelled)
        with closing(console):
            return _result(tool.call(console, arguments))

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
    signature = inspect.Signature([context, *tool.signature()], return_annotation=CallToolResult)
    vars(handle)["__signature__"] = signature
    handle.__name__ = tool.name
    return handle


def _default_actor(context: Context[Any, Any]) -> str:
    """Return the client's name. With user.email, an agent would act as whoever launched it."""
    client = context.session.client_params
    name = one_line(client.client_info.name)[:100].strip() if client else ""
    return os.environ.get(ACTOR_VARIABLE) or f"agent:{name or 'mcp'}"


def _result(answer: dict[str, Any]) -> CallToolResult:
    text = json.dumps(answer, ensure_ascii=False)
    # A path that is not UTF-8 reaches us with lone surrogates, which the wire cannot carry.
    structured = json.loads(text.encode(errors="replace"))
    content = TextContent(type="text", text=inert_json(text))
    return CallToolResult(
        content=[content], structured_content=structured, is_error="error" in answer
    )
