from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command

_SCRIPTS = Path(__file__).parents[1] / "shells"


@command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def main(console: Console, shell: str) -> None:
    """Print the script that completes commands and ids in a shell.

    \b
    In ~/.bashrc:                eval "$(git agent completion bash)"
    In ~/.zshrc, after compinit: eval "$(git agent completion zsh)"
    In fish's config.fish:       git agent completion fish | source
    """
    script = (_SCRIPTS / f"git-agent.{shell}").read_text()
    console.answer({"shell": shell, "script": script}, script.splitlines())
