import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.setup import agents_page, client_config
from git_agent.setup.integration import rewrite
from git_agent.text import one_line


@operation("integrate")
@click.option("--remove", is_flag=True, help="Take both out again.")
@click.option(
    "--config",
    metavar="FILE",
    help="Another client's file of mcpServers, such as .cursor/mcp.json. [default: .mcp.json]",
)
def integrate_command(console: Console, remove: bool, config: str | None) -> None:
    """Add a short section to AGENTS.md, and the MCP server to .mcp.json.

    Everything else in those files stays as it is. They are left for you to commit.
    """
    config = console.repo.path_from_top(config) if config else ".mcp.json"
    edits = {
        "AGENTS.md": agents_page.without_section if remove else agents_page.with_section,
        config: client_config.without_server if remove else client_config.with_server,
    }
    done = rewrite(console.repo, edits)
    files = [{"path": one.name, "effect": one.effect} for one in done]
    rows = ((one.effect, one_line(one.name)) for one in done)
    console.answer({"files": files}, style.columns(rows))
    if any(one.old != one.new for one in done) and not console.wants_json:
        console.notice("nothing is committed; look the change over, and commit it")
