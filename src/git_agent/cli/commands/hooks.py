import click

from git_agent.cli.console import Console
from git_agent.cli.framework import group
from git_agent.hooks import install as installer

_server = click.option("--server", is_flag=True, help="The push hook, in a bare repository.")


@group("hooks")
def main() -> None:
    """Install the hooks that refuse illegal changes."""


@main.command()
@_server
def install(console: Console, server: bool) -> None:
    """Install the hooks. Any that are there keep running."""
    done = installer.install(console.repo, installer.SERVER if server else installer.CLIENT)
    console.answer(done, done)
