"""Serving the tools over stdin and stdout."""

import difflib
import inspect
import json
import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterable
from importlib.metadata import version
from typing import Annotated, Any, NoReturn

import anyio.to_thread
import click
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.resolve import ListRoots, Resolve
from mcp.types import (
    CallToolResult,
    InputRequiredResult,
    ListRootsResult,
    TextContent,
    Tool,
    ToolAnnotations,
)
from pydantic import Field

from git_agent.command.declare import Effect
from git_agent.errors import BadUsage
from git_agent.git.actor import ACTOR_VARIABLE
from git_agent.git.process import Git
from git_agent.mcp.calls import Call, Calls
from git_agent.mcp.tools import CommandTool, tools_of
from git_agent.mcp.worktree import git_for_call
from git_agent.text import inert_json, one_line

_INSTRUCTIONS = """\
Decisions and missions are commits in this repository. Call `resume` first. The loop is `next` with
`start`, then work and `git commit`, then `submit` with `land`. Before a risky step,
call `ask`; go on only if `ok` is true. If a shell command is denied, `ask` with `command`, then
`gate_run`. If an `outcome` is `timeout`, repeat the call. Once you work in another git worktree,
pass it as `worktree`. Only a person gives verdicts. Never edit .agent/ to get past a refusal."""
_USUAL_TOOLS = frozenset(
    {
        *("resume", "status", "show", "list", "search"),
        *("next", "submit", "milestone_start", "milestone_attest", "milestone_release"),
        *("ask", "wait", "sync", "gate_run"),
        *("decision_comment", "decision_refresh", "decision_cancel"),
        *("mission_create", "mission_activate", "mission_resume", "mission_complete"),
        *("contract_add", "contract_edit", "contract_remove", "milestone_waive"),
        *("handoff_create", "handoff_accept"),
    }
)
"""Those that are listed by default. A model chooses worse among near twins, and `ask` and
`submit` do the work of most others."""
_THE_REST = "\nFor a command that is not listed as a tool, run `git agent` in the shell."
_ANNOTATIONS: dict[Effect, dict[str, Any]] = {
    "reads": {"read_only_hint": True, "open_world_hint": False},
    "fetches": {"read_only_hint": True, "open_world_hint": True},
    "writes": {"read_only_hint": False, "destructive_hint": False, "open_world_hint": False},
    "publishes": {"read_only_hint": False, "destructive_hint": False, "open_world_hint": True},
    "runs commands": {"read_only_hint": False, "destructive_hint": True, "open_world_hint": True},
}
_STILL_RUNNING = {
    "ok": False,
    "outcome": "timeout",
    "message": "This is still running. Repeat the call with the same arguments for its answer.",
}
_PROGRESS_SECONDS = 2
_STOP_SECONDS = 5

_Worktree = Annotated[
    str | None, Field(description="The folder that you work in, if you have moved.")
]


def serve(
    commands: Iterable[click.Command], actor: str | None, seconds: float, lists_all: bool
) -> None:
    """Serve those of the commands that are tools, until the client hangs up.

    The mcp package points file descriptor 1 at stderr meanwhile, so no child writes on the wire.
    """
    calls = Calls()

    def end(number: int, _: object) -> NoReturn:
        # A contract's command has a session of its own, so the signal does not reach it.
        calls.cancel_all(_STOP_SECONDS)
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, end)
    try:
        _Server(tools_of(commands), calls, actor, seconds, lists_all).run("stdio")
    finally:
        calls.cancel_all(_STOP_SECONDS)


def _ask_for_roots(context: Context[Any, Any]) -> ListRoots | ListRootsResult:
    capabilities = context.client_capabilities
    return ListRoots() if capabilities and capabilities.roots else ListRootsResult(roots=[])


class _Server(MCPServer[None]):
    def __init__(
        self,
        tools: Iterable[CommandTool],
        calls: Calls,
        actor: str | None,
        seconds: float,
        lists_all: bool,
    ) -> None:
        super().__init__(
            "git-agent",
            instructions=_INSTRUCTIONS + ("" if lists_all else _THE_REST),
            version=version("git-agent"),
            log_level="WARNING",
        )
        self._calls, self._actor, self._seconds = calls, actor, seconds
        self._launch, self._lists_all = Git.here(), lists_all
        for tool in tools:
            annotations = ToolAnnotations(**_ANNOTATIONS[tool.effect])
            self.add_tool(self._handler(tool), tool.name, None, tool.description, annotations)

    async def list_tools(self) -> list[Tool]:
        tools = [
            one for one in await super().list_tools() if self._lists_all or one.name in _USUAL_TOOLS
        ]
        for tool in tools:
            tool.input_schema["additionalProperties"] = False
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Refuse an argument that the tool lacks, which the mcp package would drop."""
        tools = await super().list_tools()
        tool = next((one for one in tools if one.name == name), None)
        known = list(tool.input_schema["properties"]) if tool else arguments
        if unknown := [one for one in arguments if one not in known]:
            near = [found for one in unknown for found in difflib.get_close_matches(one, known, 1)]
            hint = f"did you mean {', '.join(near)}?" if near else f"it takes {', '.join(known)}"
            cause = f"{name} has no argument {', '.join(unknown)}, so nothing was done"
            return _result({"error": BadUsage(cause, hint).as_json()})
        return await super().call_tool(name, arguments, context)

    def _handler(self, tool: CommandTool) -> Callable[..., Awaitable[CallToolResult]]:
        """Return the function that answers calls. The mcp package reads the schema from it."""

        async def handle(
            *,
            context: Context[Any, Any],
            roots: Annotated[ListRootsResult, Resolve(_ask_for_roots)],
            worktree: _Worktree = None,
            **arguments: Any,
        ) -> CallToolResult:
            try:
                git = git_for_call(self._launch, [str(one.uri) for one in roots.roots], worktree)
            except BadUsage as error:
                return _result({"error": error.as_json()})
            actor = self._actor or _default_actor(context)
            key = tool.name, git.directory, repr(arguments)
            call = self._calls.resume_or_start(key, lambda: Call(tool, arguments, git, actor))
            await _attend(call, context, self._seconds)
            if call.answer.done():
                return _result(call.answer.result())
            self._calls.set_aside(key, call)
            return _result(_STILL_RUNNING)

        signature = inspect.signature(handle)
        *shared, _ = signature.parameters.values()
        vars(handle)["__signature__"] = signature.replace(parameters=[*tool.signature(), *shared])
        handle.__name__ = tool.name
        return handle


async def _attend(call: Call, context: Context[Any, Any], seconds: float) -> None:
    """Wait for a call for so long, and report its progress. Cancel it if the request is."""
    began = time.monotonic()
    try:
        while (left := began + seconds - time.monotonic()) > 0:
            pause = min(left, _PROGRESS_SECONDS)
            await anyio.to_thread.run_sync(call.join, pause, abandon_on_cancel=True)
            if call.answer.done():
                return
            await context.report_progress(time.monotonic() - began, None, call.console.activity)
    except BaseException:
        call.cancel()
        raise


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
