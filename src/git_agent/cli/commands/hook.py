import os
import sys
from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import group


@group("hook")
def main() -> None:
    """What the installed hook scripts call."""


@main.command("commit-msg")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def commit_msg(console: Console, file: Path) -> None:
    """Judge the staged change, and write its trailers."""
    from git_agent.hooks.commit_message import complete

    complete(console.repo, file.absolute())


@main.command("pre-push")
@click.argument("remote")
@click.argument("url", required=False)
def pre_push(console: Console, remote: str, url: str | None) -> None:
    """Judge a push before it leaves."""
    from git_agent.hooks.pushes import before_push

    before_push(console.repo, remote, sys.stdin.buffer.read())


@main.command("pre-commit-push")
def pre_commit_push(console: Console) -> None:
    """Judge a push that the pre-commit framework describes."""
    from git_agent.hooks.pre_commit import push_line
    from git_agent.hooks.pushes import before_push

    before_push(console.repo, *push_line(console.repo, os.environ))


@main.command("pre-receive")
def pre_receive(console: Console) -> None:
    """Judge a push as it arrives."""
    from git_agent.hooks.pushes import before_receive

    before_receive(console.repo, sys.stdin.buffer.read())
