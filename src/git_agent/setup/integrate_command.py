"""`git agent integrate`: set coding agents up to use git agent."""

from collections.abc import Sequence
from importlib.util import find_spec

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.guard import protocol
from git_agent.text import one_line


@operation("integrate")
@click.option(
    "--client",
    "clients",
    multiple=True,
    type=click.Choice(protocol.CLIENTS, case_sensitive=False),
    help="A client to set up; repeat it for more. [default: those that the project uses]",
)
@click.option("--remove", is_flag=True, help="Take it all out again.")
@click.option("--config", metavar="FILE", help="Add the MCP server to this file of another client.")
def integrate_command(
    console: Console, clients: Sequence[str], remove: bool, config: str | None
) -> None:
    """Set up coding agents: instructions, the MCP server and hooks.

    With no option it writes AGENTS.md and .mcp.json, and sets up each client whose files it finds.
    Everything else in those files stays as it is. They are left for you to commit.
    """
    from git_agent.setup import integrate
    from git_agent.setup.clients import CLIENTS

    top = console.repo.require_work_tree()
    clients = list(dict.fromkeys(clients))
    if config:
        config = console.repo.path_from_top(config)
    elif not clients:
        clients = list(CLIENTS) if remove else integrate.clients_in_use(top)
        config = integrate.DEFAULT_CONFIG
    done = (integrate.remove if remove else integrate.add)(top, clients, config)

    steps = [] if remove else [CLIENTS[name].next_step for name in clients]
    if not remove and not find_spec("mcp"):
        steps.append("the MCP server needs an extra; git agent mcp says how to add it")
    files = [{"path": one.name, "effect": one.effect} for one in done]
    rows = [(one.effect, one_line(one.name)) for one in done]
    lines = style.columns(rows) if rows else ["nothing to remove"]
    console.answer({"files": files, "clients": clients, "next_steps": steps}, lines)
    if not console.wants_json:
        if any(one.old != one.new for one in done):
            console.notice("nothing is committed; look the change over, and commit it")
        for step in steps:
            console.notice(step, "next")
