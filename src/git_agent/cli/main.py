"""The `git agent` command: finds the subcommand, and turns every failure into a message."""

import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from git_agent.cli.table import COMMANDS, SECTIONS
from git_agent.cli.terminal_console import TerminalConsole
from git_agent.command.declare import json_option
from git_agent.command.failure import as_agent_error, without_circular_advice
from git_agent.errors import BadUsage
from git_agent.text import clip

# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _READER_LEFT = 130, 141


class Root(click.Group):
    """The top-level group, which loads its commands from the table."""

    def list_commands(self, context: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return COMMANDS[name].load() if name in COMMANDS else None

    def resolve_command(
        self, context: click.Context, words: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if words[0] == "help":
            words = [*words[1:], "--help"]
            if len(words) == 1:
                self.parse_args(context, words)
        try:
            return super().resolve_command(context, words)
        except click.NoSuchCommand:
            raise self._unknown(context, words[0]) from None

    def _unknown(self, context: click.Context, typed: str) -> BadUsage:
        """Return the error for an unknown command. Suggest subcommands too, as for `aprove`."""
        from difflib import get_close_matches

        meanings: dict[str, list[str]] = {}
        for name in self.list_commands(context):
            meanings.setdefault(name, []).insert(0, name)
            for verb in getattr(self.get_command(context, name), "commands", ()):
                meanings.setdefault(verb, []).append(f"{name} {verb}")
        words = get_close_matches(typed.lower()[:50], meanings, n=2, cutoff=0.7)
        near = [f"git agent {meaning}" for word in words for meaning in meanings[word]][:3]
        hints = [f"did you mean {' or '.join(near)}?"] if near else []
        return BadUsage(f"there is no command {clip(typed, 50)}", *hints, "git agent -h")

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        with _exiting_on_closed_pipe():
            return super().parse_args(context, words)

    def invoke(self, context: click.Context) -> Any:
        with _exiting_on_closed_pipe():
            return super().invoke(context)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, entries in SECTIONS.items():
            stubs = {name: click.Command(name, help=one.summary) for name, one in entries.items()}
            with formatter.section(title):
                formatter.write_dl([(name, stubs[name].get_short_help_str(64)) for name in stubs])


@click.group(
    "agent",
    cls=Root,
    params=[json_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="git-agent", message="git-agent %(version)s")
def root() -> None:
    """Keep coding agents' decisions and missions as commits, and refuse the illegal ones.

    Exit codes: 0 done, 1 refused or check failed, 2 wrong usage, 3 could not run.
    """


def main() -> int:
    # If our parent ignores this signal, every child would seem to exit with 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", write_through=False)
    try:
        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _drop_output()


@contextmanager
def _exiting_on_closed_pipe() -> Iterator[None]:
    """Exit as for SIGPIPE on a closed pipe. Click would exit with 1, which means "refused"."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(_drop_output()) from None


def _drop_output() -> int:
    """Send further output nowhere, so that Python's last flush does not fail on the pipe."""
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return _READER_LEFT


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    # Looked for early, since a usage error may stop click before it gets to the option.
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    console = TerminalConsole(wants_json="--json" in own)
    try:
        code = root.main(arguments, "git agent", standalone_mode=False, obj=console)
        return code if isinstance(code, int) else 0
    except click.exceptions.NoArgsIsHelpError as request:
        request.show()
        return BadUsage.exit_code
    except click.Abort:
        return _INTERRUPTED
    except Exception as error:
        failure = without_circular_advice(as_agent_error(error), arguments)
        console.fail(failure)
        return failure.exit_code
    finally:
        console.close()
