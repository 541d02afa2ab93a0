"""Making a tool of a command: its arguments from the declaration, its answer from the callback."""

import inspect
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import click
from pydantic import Field

from git_agent.command.capture import CapturingConsole
from git_agent.command.declare import Command, Tool, ToolArgument
from git_agent.command.failure import as_agent_error, without_circular_advice
from git_agent.command.times import Moment
from git_agent.errors import AgentError, BadUsage

_SECONDS_FROM_NOW = click.FloatRange(0, 10**9, min_open=True)
_JSON_TYPES: dict[type, type] = {
    click.types.StringParamType: str,
    click.types.BoolParamType: bool,
    click.types.IntParamType: int,
    click.types.FloatParamType: float,
}


class CommandTool:
    """A command that is declared with `as_tool`, ready to be called with JSON arguments."""

    def __init__(self, words: Sequence[str], command: Command, tool: Tool) -> None:
        self.name, self._words = "_".join(words).replace("-", "_"), words
        self.effect = tool.effect
        self.description = inspect.cleandoc(tool.description or command.help or "")
        self._command = copy(command)
        self._command.params = [*command.params, *tool.own_options]
        parameters = {one.name: one for one in self._command.params}
        self._arguments = {
            argument.name or name: (parameters[name], argument)
            for name, argument in tool.arguments.items()
        }

    def signature(self) -> list[inspect.Parameter]:
        """Return the arguments as typed parameters, from which pydantic builds the JSON schema."""
        return [_typed(name, *declared) for name, declared in self._arguments.items()]

    def call(self, console: CapturingConsole, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Run the command, and return its answer or `{"error": ...}`."""
        try:
            # As defaults, the values pass click's types and checks, and none is read as an option.
            values = dict(self._click_values(arguments))
            with self._command.make_context(self.name, [], obj=console, default_map=values) as run:
                self._command.invoke(run)
            answer = console.data
        except click.exceptions.Exit:
            answer = console.data
        except Exception as error:
            explained = without_circular_advice(self._explain(error), self._as_typed(arguments))
            answer = {"error": explained.as_json()}
        if not isinstance(answer, dict):  # MCP answers with an object
            answer = {"result": answer}
        if self.effect == "runs commands":
            return {**answer, "output": console.output_tail()}
        return answer

    def _click_values(self, arguments: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
        implied = []
        for name, (parameter, argument) in self._arguments.items():
            value = arguments.get(name, argument.default)
            if value is not None:
                yield parameter.name, _click_value(value, name, parameter, argument)
                implied += [argument.implies] if argument.implies else []
        yield from ((flag, True) for flag in implied)

    def _as_typed(self, arguments: Mapping[str, Any]) -> list[str]:
        """Return the call as a hint would spell it: the command, its arguments and its flags."""
        words = list(self._words)
        for name, (parameter, _) in self._arguments.items():
            value = arguments.get(name)
            if isinstance(parameter, click.Argument) and isinstance(value, str | list):
                words += [value] if isinstance(value, str) else map(str, value)
            elif value is True:
                words.append(parameter.opts[-1])
        return words

    def _explain(self, error: Exception) -> AgentError:
        """Return the error, with the tool's own argument names in a usage error."""
        if not isinstance(error, click.UsageError):
            return as_agent_error(error)
        names = {flag: name for name, (one, _) in self._arguments.items() for flag in one.opts}
        message = error.format_message()
        return BadUsage(re.sub(r"--[a-z-]+", lambda flag: names.get(flag[0], flag[0]), message))


def tools_of(commands: Iterable[click.Command], *group: str) -> Iterator[CommandTool]:
    """Yield a tool for each command or subcommand that is declared as one."""
    for command in commands:
        words = (*group, str(command.name))
        if isinstance(command, click.Group):
            yield from tools_of(command.commands.values(), *words)
        elif isinstance(command, Command) and command.tool:
            yield CommandTool(words, command, command.tool)


def _typed(name: str, parameter: click.Parameter, argument: ToolArgument) -> inspect.Parameter:
    hint: Any = argument.model or _json_type(argument.type or parameter.type)
    if (parameter.multiple and not argument.single) or parameter.nargs == -1:
        hint = list[hint]
    default = parameter.to_info_dict()["default"] if argument.default is None else argument.default
    if parameter.required or argument.required:
        default = inspect.Parameter.empty
    elif default is None:
        hint = hint | None
    described = Annotated[hint, Field(description=argument.help or vars(parameter).get("help"))]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=described)


def _json_type(kind: click.ParamType[Any]) -> Any:
    """Return the type that a client sends. Paths and files have none, so no tool takes one."""
    if isinstance(kind, Moment):
        return _json_type(_SECONDS_FROM_NOW)
    if isinstance(kind, click.Choice):
        return Literal[tuple(kind.choices)]
    if isinstance(kind, click.IntRange | click.FloatRange):
        bounds: dict[str, Any] = {"gt" if kind.min_open else "ge": kind.min, "le": kind.max}
        return Annotated[int if isinstance(kind, click.IntRange) else float, Field(**bounds)]
    if type(kind) not in _JSON_TYPES:
        raise TypeError(f"a tool cannot take a {kind.name}; give a ToolArgument, or cli_only")
    return _JSON_TYPES[type(kind)]


def _click_value(
    value: Any, name: str, parameter: click.Parameter, argument: ToolArgument
) -> object:
    """Return a client's value as the command line would give it."""
    if argument.model:
        file = io.BytesIO(value.model_dump_json(by_alias=True, exclude_unset=True).encode())
        file.name = name
        return file
    if isinstance(parameter.type, Moment):
        return (datetime.now(UTC) + timedelta(seconds=parameter.type.direction * value)).isoformat()
    return [value] if argument.single else value
