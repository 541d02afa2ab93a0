"""Reading the commands' usage and help from click, for the manual and the man page."""

import inspect
from collections.abc import Iterator
from typing import NamedTuple

import click

from git_agent.cli.main import root
from git_agent.cli.table import SECTIONS

COMMON_OPTIONS = (
    "Every command takes `--json`, which prints errors as JSON too, and `-h`. Every command that "
    "writes takes `--as ACTOR`, and makes one commit or none."
)
EXIT_CODES = {
    "0": "Done.",
    "1": "Refused, or a check failed.",
    "2": "Wrong usage.",
    "3": "Could not run. A check that could not run never passes.",
}
_COMMON = ("--json", "--as")


class Paragraph(NamedTuple):
    text: str
    is_verbatim: bool


class Entry(NamedTuple):
    name: str
    """The full name, as in `decision approve`."""
    usage: str | None
    """None for a group."""
    paragraphs: list[Paragraph]
    options: list[tuple[str, str]]


def sections() -> dict[str, list[Entry]]:
    context = click.Context(root, info_name="git agent")
    return {
        title: [entry for name in names for entry in _entries(context, name)]
        for title, names in SECTIONS.items()
    }


def _entries(parent: click.Context, name: str) -> Iterator[Entry]:
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    if command is None or command.hidden:
        return
    context = click.Context(command, parent, name)
    full_name = context.command_path.removeprefix("git agent ")
    paragraphs = list(map(_paragraph, inspect.cleandoc(command.help or "").split("\n\n")))
    if isinstance(command, click.Group):
        yield Entry(full_name, None, paragraphs, [])
        for subcommand in command.list_commands(context):
            yield from _entries(context, subcommand)
        return
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    own = (parameter for parameter in command.params if parameter.opts[0] not in _COMMON)
    options = filter(None, (parameter.get_help_record(context) for parameter in own))
    yield Entry(full_name, usage, paragraphs, list(options))


def _paragraph(text: str) -> Paragraph:
    """Return a paragraph of help. As in click, one that starts with a backspace is verbatim."""
    if text.startswith("\b\n"):
        return Paragraph(text.removeprefix("\b\n"), True)
    return Paragraph(" ".join(text.split()), False)
