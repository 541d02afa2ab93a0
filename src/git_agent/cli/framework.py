"""What every command has in common."""

from collections.abc import Callable
from typing import Any

import click

from git_agent.cli.console import Console

Callback = Callable[..., Any]


def _use_json(context: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given:
        context.ensure_object(Console).wants_json = True


def json_option() -> click.Option:
    text = "Print JSON, for errors too."
    return click.Option(["--json"], is_flag=True, expose_value=False, callback=_use_json, help=text)


class Command(click.Command):
    """Takes --json, and gets the console as its callback's first argument."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.params.append(json_option())

    def invoke(self, context: click.Context) -> Any:
        assert self.callback is not None
        return context.invoke(self.callback, context.ensure_object(Console), **context.params)


class Group(click.Group):
    command_class = Command

    def list_commands(self, context: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)


def command(name: str) -> Callable[[Callback], Command]:
    return click.command(name, cls=Command)


def group(name: str) -> Callable[[Callback], Group]:
    return click.group(name, cls=Group)
