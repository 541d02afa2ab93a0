"""`git agent mcp`: start the MCP server."""

import click

from git_agent.cli.table import commands_with_tools
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.times import Seconds
from git_agent.errors import CannotRun


@operation("mcp")
@click.option(
    "--as", "actor", metavar="ACTOR", help="Who acts. [default: GIT_AGENT_ACTOR, else agent:CLIENT]"
)
@click.option(
    "--timeout",
    "seconds",
    type=Seconds(),
    default=50,
    show_default=True,
    help="Answer each call within this time. Longer work goes on, and the client calls again.",
)
@click.option("--all-tools", is_flag=True, help="List every tool, not only those of a day's work.")
def mcp_command(console: Console, actor: str | None, seconds: float, all_tools: bool) -> None:
    """Serve this repository to an MCP client, over stdin and stdout.

    The tools ask, read, wait and advance milestones. None gives a verdict or edits the policy.
    """
    if not seconds:
        raise click.UsageError("--timeout must be more than 0")
    try:
        from git_agent.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "anyio"):
            raise
        raise CannotRun(
            "the MCP server needs the mcp package, version 2 or later",
            "in git-agent's own environment: pip install 'mcp>=2'",
            "with pipx: pipx inject git-agent 'mcp>=2'",
            "with uv: add --with 'mcp>=2' to the uv tool install command",
        ) from None
    serve(commands_with_tools(), actor, seconds, all_tools)
