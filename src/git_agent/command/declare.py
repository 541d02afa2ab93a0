"""Declaring commands, and offering them to agents as tools.

A command is a click command whose callback takes a `Console` first, gives it the answer, and
returns the exit code or None. With `@as_tool` above it, the MCP server runs the same callback.
"""

from collections import UserDict
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple

import click

from git_agent.command.console import Console
from git_agent.errors import BadUsage

Callback = Callable[..., Any]
Effect = Literal["reads", "fetches", "writes", "publishes", "runs commands"]
"""The most that a tool may do. One that fetches reads a remote, and one that publishes pushes."""
_SHARED_READS = {"list": " [KIND]", "show": " ID", "log": " [ID]", "status": ""}


class ToolArgument(NamedTuple):
    """How a tool's argument differs from the command's parameter. Give only what differs."""

    name: str | None = None
    help: str | None = None
    required: bool = False
    default: object = None
    type: click.ParamType[Any] | None = None
    """A narrower type for the schema, such as a range."""
    single: bool = False
    """Whether it takes one value, although the option may be repeated."""
    model: Any = None
    """For a file, the pydantic model of its content, which the tool takes in its place."""
    implies: str | None = None
    """A flag that is set whenever this is given."""


class Tool(NamedTuple):
    """How a command is offered to agents."""

    effect: Effect
    description: str | None
    arguments: Mapping[str, ToolArgument]
    """What the tool takes, by the name of the command's parameter."""
    own_options: Sequence[click.Option]


class KeyOption(click.Option):
    """An option that names a key to sign with. No tool has one."""


class Command(click.Command):
    """A command that takes --json, and passes the console to its callback."""

    tool: Tool | None = None

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.params.append(json_option())

    def invoke(self, context: click.Context) -> Any:
        assert self.callback is not None
        return context.invoke(self.callback, context.obj, **context.params)


class _CommandTable(UserDict[str, Any]):
    """A group's commands by name. A module's name stands for its command until that is needed."""

    def __getitem__(self, name: str) -> Any:
        entry = self.data[name]
        return getattr(import_module(entry), name) if isinstance(entry, str) else entry


class Group(click.Group):
    """A group that lists its commands in the order of their declaration."""

    command_class = Command

    def __init__(self, *args: Any, **options: Any) -> None:
        self._table = _CommandTable()
        super().__init__(*args, **options)
        self.commands = self._table

    def add_from(self, module: str, *names: str) -> None:
        """Add commands of a module under `git_agent`, which is imported only if one is used."""
        self._table.data.update(dict.fromkeys(names, f"git_agent.{module}"))

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, context: click.Context, words: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if words[0] in _SHARED_READS and words[0] not in self.commands:
            cause = f"{self.name} has no {words[0]} of its own, since one serves every record"
            raise BadUsage(cause, f"git agent {words[0]}{_SHARED_READS[words[0]]}")
        return super().resolve_command(context, words)


def operation(name: str, **options: Any) -> Callable[[Callback], Command]:
    """Declare a command."""
    return click.command(name, cls=Command, **options)


def group(name: str) -> Callable[[Callback], Group]:
    """Declare a group of commands."""
    return click.group(name, cls=Group)


def person_only(callback: Callback) -> Callback:
    """Mark a callback that gives a verdict or edits the policy, so that `as_tool` refuses it."""
    vars(callback)["is_person_only"] = True
    return callback


def as_tool(
    effect: Effect,
    description: str | None = None,
    /,
    *,
    cli_only: Sequence[str] = (),
    tool_only: Sequence[click.Option] = (),
    unsigned: bool = False,
    **differences: str | ToolArgument,
) -> Callable[[click.Command], Command]:
    """Offer a command as a tool too: `mission block` becomes `mission_block`.

    Every parameter becomes an argument, except --as and those in `cli_only`. A keyword gives one
    another name, or a `ToolArgument`. The description defaults to the command's help. A command
    that takes a key is refused, unless `unsigned` says that it does its job without one.
    """

    def declare(command: click.Command) -> Command:
        assert isinstance(command, Command)
        keys = [one for one in command.params if isinstance(one, KeyOption)]
        if hasattr(command.callback, "is_person_only") or (keys and not unsigned):
            raise TypeError(f"{command.name} is for a person, so it cannot be a tool")
        names = [
            one.name
            for one in (*command.params, *tool_only)
            if one.expose_value and one not in keys and "--as" not in one.opts
        ]
        if unknown := {*cli_only, *differences}.difference(names):
            raise TypeError(f"{command.name} cannot offer {', '.join(sorted(unknown))}")
        given = {name: differences.get(name, name) for name in names if name not in cli_only}
        arguments = {
            name: ToolArgument(one) if isinstance(one, str) else one for name, one in given.items()
        }
        command.tool = Tool(effect, description, arguments, tool_only)
        return command

    return declare


def json_option() -> click.Option:
    text = "Print JSON, for errors too."
    return click.Option(["--json"], is_flag=True, expose_value=False, callback=_use_json, help=text)


def _use_json(context: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given and isinstance(context.obj, Console):  # there is none during completion
        context.obj.wants_json = True
