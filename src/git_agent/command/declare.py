"""What every command has in common."""

from collections.abc import Callable
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.errors import BadUsage

Callback = Callable[..., Any]
_READS = {"list": " [KIND]", "show": " ID", "log": " [ID]", "status": ""}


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

    def resolve_command(
        self, context: click.Context, words: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if words[0] in _READS and words[0] not in self.commands:
            cause = f"{self.name} has no {words[0]} of its own, since one serves every record"
            raise BadUsage(cause, f"git agent {words[0]}{_READS[words[0]]}")
        return super().resolve_command(context, words)


def operation(name: str) -> Callable[[Callback], Command]:
    return click.command(name, cls=Command)


def group(name: str) -> Callable[[Callback], Group]:
    return click.group(name, cls=Group)
