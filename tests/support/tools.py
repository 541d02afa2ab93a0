"""Calling a tool in this process, with no MCP client."""

from contextlib import closing
from functools import cache

from git_agent.cli.table import commands_with_tools
from git_agent.command.capture import CapturingConsole
from git_agent.git.process import Git
from git_agent.mcp.tools import tools_of
from support.repos import AGENT


@cache
def tools():
    return {tool.name: tool for tool in tools_of(commands_with_tools())}


def console_in(folder, actor=AGENT, **options):
    return closing(CapturingConsole(Git.here().elsewhere(folder), actor, **options))


def call_tool(repo, name, /, **arguments):
    with console_in(repo.path) as console:
        return tools()[name].call(console, arguments)
