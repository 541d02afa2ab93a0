"""Our entries in the clients' files: the MCP server, the hooks, and the instructions.

An entry that is there already stays as it is, since the user may have tuned it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from git_agent.records import codec
from git_agent.records.codec import Unreadable
from git_agent.setup import instructions, jsonc
from git_agent.setup.jsonc import Dialect
from git_agent.setup.user_files import newline_of

SERVER_NAME = "git-agent"
_SERVER = {"command": "git", "args": ["agent", "mcp"]}
PUBLISHING_TOOLS = (
    "ask",
    "decision_comment",
    "handoff_accept",
    "milestone_release",
    "milestone_reopen",
    "milestone_start",
    "next",
    "sync",
)
"""`codex exec` refuses a tool that reaches a remote, unless its configuration allows that tool."""
_ALLOWED = {"approval_mode": "approve"}
_SERVER_TABLES = ("mcpServers", "servers", "context_servers", "mcp")
_TOML_HEADER = re.compile(rf"(?:^\r?\n)?^\[mcp_servers\.\"?{SERVER_NAME}\"?][ \t]*\r?\n?", re.M)


@dataclass(frozen=True)
class Instructions:
    """Our section of AGENTS.md."""

    path: str = instructions.AGENTS_PAGE

    def add(self, text: str) -> str:
        return instructions.with_section(text)

    def remove(self, text: str) -> str:
        return instructions.without_section(text)


class Import(Instructions):
    """The line that imports AGENTS.md into a client's own instruction file."""

    def add(self, text: str) -> str:
        return instructions.with_import(text)


@dataclass(frozen=True)
class JsonServer:
    path: str
    dialect: Dialect = Dialect.JSON
    table: str = "mcpServers"
    needs_type: bool = False

    def add(self, text: str) -> str:
        jsonc.parse(text, self.dialect)
        server = {"type": "stdio", **_SERVER} if self.needs_type else _SERVER
        return jsonc.added(text, [self.table, SERVER_NAME], server)

    def remove(self, text: str) -> str:
        for table in _SERVER_TABLES if SERVER_NAME in text else ():
            if jsonc.value_at(jsonc.parse(text), [table, SERVER_NAME]) is not None:
                text = jsonc.removed(text, [table, SERVER_NAME])
        return text


class UnknownClientServer(JsonServer):
    """The server in a file that the user names, which must be one of `mcpServers`."""

    def add(self, text: str) -> str:
        tables = [table for table in _SERVER_TABLES if table in jsonc.parse(text)]
        if tables and self.table not in tables:
            cause = f"it lists its servers under {tables[0]}, so {self.table} would be ignored"
            raise Unreadable(cause, codec.line_of(text, tables[:1]))
        return super().add(text)


@dataclass(frozen=True)
class TomlServer:
    path: str

    def add(self, text: str) -> str:
        if SERVER_NAME in self._servers(text):
            return text
        document, newline = tomlkit.parse(text), newline_of(text)
        if isinstance(servers := document.get("mcp_servers"), InlineTable):
            servers[SERVER_NAME] = {**_SERVER, "tools": dict.fromkeys(PUBLISHING_TOOLS, _ALLOWED)}
            return document.as_string()
        table = tomlkit.dumps({"mcp_servers": {SERVER_NAME: _SERVER}})
        table += "".join(f'tools.{name}.approval_mode = "approve"\n' for name in PUBLISHING_TOOLS)
        table = table.replace("\n", newline)
        if text and not text.endswith("\n"):
            return text + 2 * newline + table.removesuffix(newline)
        return text + newline + table if text else table

    def remove(self, text: str) -> str:
        if SERVER_NAME not in text or SERVER_NAME not in self._servers(text):
            return text
        document: Any = tomlkit.parse(text)
        servers = document["mcp_servers"]
        if _TOML_HEADER.search(text):
            # Key by key, since tomlkit counts the comments above the next table as part of ours.
            for key in list(servers[SERVER_NAME]):
                del servers[SERVER_NAME][key]
        else:
            del servers[SERVER_NAME]
        rest = _TOML_HEADER.sub("", document.as_string())
        return rest if text.endswith("\n") else rest.removesuffix(newline_of(text))

    def _servers(self, text: str) -> dict[str, Any]:
        servers = codec.parse_toml(text).get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise Unreadable("mcp_servers must be a table", codec.line_of(text, ["mcp_servers"]))
        return servers


@dataclass(frozen=True)
class Hooks:
    path: str
    client: str
    dialect: Dialect = Dialect.JSON
    start_event: str = "SessionStart"
    shell_event: str = "PreToolUse"
    shell_tool: str | None = None
    """For a client that groups its hooks under a matcher, the tool to match."""
    handler: Mapping[str, object] = field(default_factory=lambda: {"type": "command"})
    """What each hook holds besides its command."""
    version: int | None = None

    def add(self, text: str) -> str:
        jsonc.parse(text, self.dialect)
        if self.version:
            text = jsonc.added(text, ["version"], self.version)
        for event, command in self._commands().items():
            if not any(_places(text, event, command)):
                # Some clients deny every command if a hook fails, as it does in an older release.
                hook = {**self.handler, "command": f"git agent {command} || true"}
                if self.shell_tool:
                    matcher = {"matcher": self.shell_tool} if event == self.shell_event else {}
                    hook = {**matcher, "hooks": [hook]}
                text = jsonc.added(text, ["hooks", event, -1], hook)
        return text

    def remove(self, text: str) -> str:
        before = text
        for event, command in reversed(self._commands().items()):
            while command in text and (keys := next(_places(text, event, command), None)):
                text = jsonc.removed(text, keys)
        if text != before and jsonc.parse(text) == {"version": self.version}:
            return jsonc.removed(text, ["version"])
        return text

    def _commands(self) -> dict[str, str]:
        return {
            self.start_event: f"hook session-start --client {self.client}",
            self.shell_event: f"hook pre-shell --client {self.client}",
        }


def _places(text: str, event: str, command: str) -> Iterator[Sequence[str | int]]:
    """Yield the keys of each hook that runs the command, or of its group if it is alone there."""
    for index, item in enumerate(_list(jsonc.value_at(jsonc.parse(text), ["hooks", event]))):
        hooks = _list(jsonc.value_at(item, ["hooks"])) or [item]
        for position, hook in enumerate(hooks):
            if command in str(jsonc.value_at(hook, ["command"])):
                yield ["hooks", event, index, *(("hooks", position) if len(hooks) > 1 else ())]


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


Entry = Instructions | JsonServer | TomlServer | Hooks
