"""Adding git agent to the files of a project's clients, and taking it out again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from git_agent.errors import Refused
from git_agent.setup.clients import CLIENTS
from git_agent.setup.entries import SERVER_NAME, Entry, Instructions, UnknownClientServer
from git_agent.setup.jsonc import Dialect
from git_agent.setup.user_files import Rewrite, real_path, rewrite

DEFAULT_CONFIG = ".mcp.json"


def clients_in_use(top: Path) -> list[str]:
    """Return the clients that have files in a work tree."""
    return [name for name, one in CLIENTS.items() if any((top / s).exists() for s in one.signs)]


def add(top: Path, clients: Sequence[str], config: str | None) -> list[Rewrite]:
    """Set the clients up, and add the MCP server to the file `config`."""
    page = Instructions()
    # A CLAUDE.md that is a link to AGENTS.md has the section already, and must not import itself.
    entries = [
        entry
        for entry in _entries(top, clients, config)
        if real_path(top, entry.path) != real_path(top, page.path)
    ]
    edits = [(entry.path, entry.add) for entry in [page, *entries]]
    edits += [(one.path, one.check) for name in clients for one in CLIENTS[name].off_switches]
    return rewrite(top, edits)


def remove(top: Path, clients: Sequence[str], config: str | None) -> list[Rewrite]:
    """Undo `add`. The section of AGENTS.md stays for as long as another client is set up."""
    page, entries = Instructions(), _entries(top, clients, config)
    others = {one.server.path for one in CLIENTS.values()} - {entry.path for entry in entries}
    if any(_has_server(top / path) for path in others):
        entries = [one for one in entries if real_path(top, one.path) != real_path(top, page.path)]
    else:
        entries.insert(0, page)
    present = [entry for entry in entries if (top / entry.path).is_file()]
    return rewrite(top, [(entry.path, entry.remove) for entry in present])


def _entries(top: Path, clients: Sequence[str], config: str | None) -> list[Entry]:
    named = [_server_in(config)] if config else []
    overrides = filter(None, (CLIENTS[name].override for name in clients))
    named += [Instructions(path) for path in overrides if (top / path).is_file()]
    return [*named, *(entry for name in clients for entry in CLIENTS[name].entries)]


def _server_in(config: str) -> Entry:
    """Return the server entry in the form that the client of a file reads."""
    for name, client in CLIENTS.items():
        if f"/{config}".lower().endswith(f"/{client.server.path}"):
            return replace(client.server, path=config)
        if config == client.hooks.path:
            cause = f"{name} reads no MCP servers from {config}"
            raise Refused(cause, f"git agent integrate --client {name}")
    return UnknownClientServer(config, Dialect.JSONC)


def _has_server(file: Path) -> bool:
    return file.is_file() and SERVER_NAME.encode() in file.read_bytes()
