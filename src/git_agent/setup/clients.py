"""The coding agents that can be set up, and the files that each of them reads."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agent.records import codec
from git_agent.records.codec import Unreadable
from git_agent.setup import jsonc
from git_agent.setup.entries import SERVER_NAME, Entry, Hooks, Import, JsonServer, TomlServer
from git_agent.setup.jsonc import Dialect


class OffSwitch(NamedTuple):
    """A setting under which a client ignores one of our entries."""

    path: str
    key: str
    off_if: Sequence[bool | str] = ()
    """Values, or items of a list, that turn it off."""
    off_unless: Sequence[str] = ()
    """Items of which a list must have one, if it is set."""

    def check(self, text: str) -> str:
        """Return the text as it is, unless it has this setting."""
        keys = self.key.split(".")
        data = codec.parse_toml(text) if self.path.endswith(".toml") else jsonc.parse(text)
        found = jsonc.value_at(data, keys)
        values = found if isinstance(found, list) else [found]
        is_left_out = found and self.off_unless and all(v not in self.off_unless for v in values)
        if is_left_out or any(value in self.off_if for value in values):
            cause = f"{self.key} would make the client ignore git agent's set-up"
            raise Unreadable(cause, codec.line_of(text, keys))
        return text


class Client(NamedTuple):
    signs: Sequence[str]
    """Paths that show that a project uses it."""
    server: JsonServer | TomlServer
    hooks: Hooks
    next_step: str
    """What a person must still do before it uses them."""
    instructions: Sequence[Import] = ()
    """Its own instruction file, if it does not read AGENTS.md."""
    override: str | None = None
    """A file that it reads instead of AGENTS.md, where there is one."""
    off_switches: Sequence[OffSwitch] = ()

    @property
    def entries(self) -> list[Entry]:
        return [*self.instructions, self.server, self.hooks]


_CLAUDE, _CODEX, _GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
CLIENTS = {
    "claude": Client(
        signs=(".claude", "CLAUDE.md"),
        instructions=[Import("CLAUDE.md")],
        server=JsonServer(".mcp.json"),
        hooks=Hooks(_CLAUDE, "claude", shell_tool="Bash"),
        off_switches=[
            OffSwitch(_CLAUDE, "disableAllHooks", off_if=[True]),
            OffSwitch(_CLAUDE, "disabledMcpjsonServers", off_if=[SERVER_NAME]),
        ],
        next_step="start Claude Code in the top folder, trust it, and approve the git-agent server",
    ),
    "codex": Client(
        signs=(".codex",),
        override="AGENTS.override.md",
        server=TomlServer(_CODEX),
        hooks=Hooks(".codex/hooks.json", "codex", shell_tool="Bash"),
        off_switches=[
            OffSwitch(_CODEX, "features.hooks", off_if=[False]),
            OffSwitch(_CODEX, f"mcp_servers.{SERVER_NAME}.enabled", off_if=[False]),
        ],
        next_step="in Codex, trust this folder, and both hooks in /hooks; until then it skips them",
    ),
    "cursor": Client(
        signs=(".cursor", ".cursorrules"),
        server=JsonServer(".cursor/mcp.json", Dialect.JSONC, needs_type=True),
        hooks=Hooks(
            ".cursor/hooks.json",
            "cursor",
            Dialect.COMMENTS,
            start_event="sessionStart",
            shell_event="beforeShellExecution",
            handler={},
            version=1,
        ),
        next_step="in Cursor, trust this workspace, and enable the git-agent server",
    ),
    "gemini": Client(
        signs=(".gemini", "GEMINI.md"),
        instructions=[Import("GEMINI.md")],
        server=JsonServer(_GEMINI, Dialect.COMMENTS),
        hooks=Hooks(
            _GEMINI,
            "gemini",
            Dialect.COMMENTS,
            shell_event="BeforeTool",
            shell_tool="run_shell_command",
        ),
        off_switches=[
            OffSwitch(_GEMINI, "hooksConfig.enabled", off_if=[False]),
            OffSwitch(_GEMINI, "mcp.excluded", off_if=[SERVER_NAME]),
            OffSwitch(_GEMINI, "mcp.allowed", off_unless=[SERVER_NAME]),
            OffSwitch(_GEMINI, "context.fileName", off_unless=["GEMINI.md", "AGENTS.md"]),
        ],
        next_step="start Gemini CLI in the top folder, and trust it",
    ),
    "vscode": Client(
        signs=(".vscode", ".github/copilot-instructions.md"),
        server=JsonServer(".vscode/mcp.json", Dialect.JSONC, "servers", needs_type=True),
        hooks=Hooks(".github/hooks/git-agent.json", "vscode"),
        next_step="in VS Code, trust this workspace and the git-agent server",
    ),
}
