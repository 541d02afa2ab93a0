"""The `git agent` command: finds the subcommand, and turns every failure into a message."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.command.declare import json_option
from git_agent.errors import AgentError, BadUsage, Bug, CannotRun
from git_agent.text import clip

SECTIONS = {
    "Set up": {
        "init": "setup.init_command:init_command",
        "hooks": "setup.hook_commands:hooks_group",
        "policy": "policy.commands:policy_group",
        "import": "importer.commands:import_command",
        "integrate": "setup.integrate_command:integrate_command",
        "demo": "cli.demo:demo_command",
        "completion": "cli.completion:completion_command",
    },
    "Record": {
        "decision": "decisions.commands:decision_group",
        "mission": "missions.mission_commands:mission_group",
        "milestone": "missions.milestone_commands:milestone_group",
        "contract": "missions.contract_commands:contract_group",
        "waitpoint": "decisions.waitpoint_commands:waitpoint_group",
    },
    "Work": {
        "next": "missions.ready:next_command",
        "resume": "views.resume:resume_command",
        "wait": "decisions.wait:wait_command",
        "inbox": "views.inbox_command:inbox_command",
        "run": "runs.commands:run_group",
        "handoff": "runs.handoff_commands:handoff_group",
        "conversation": "runs.conversation_commands:conversation_group",
        "mcp": "cli.mcp:mcp_command",
    },
    "Read": {
        "status": "views.status:status_command",
        "list": "views.list:list_command",
        "show": "views.show:show_command",
        "log": "log.commands:log_command",
        "why": "views.why_command:why_command",
        "report": "views.report.document:report_command",
    },
    "Check and mend": {
        "verify": "review.verify:verify_command",
        "gate": "gates.commands:gate_group",
        "review": "review.commands:review_command",
        "resolve": "merge.commands:resolve_command",
        "repair": "merge.commands:repair_command",
        "redact": "policy.redact:redact_command",
    },
}
"""Where each command is declared. Its module is imported only when it is needed."""
_PLUMBING = {"hook": "cli.hook:hook_group", "complete": "cli.completion:complete_command"}
# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _READER_LEFT = 130, 141


class Root(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        tables = (*SECTIONS.values(), _PLUMBING)
        if not (place := next((table[name] for table in tables if name in table), None)):
            return None
        module, _, attribute = place.partition(":")
        found: click.Command = getattr(import_module(f"git_agent.{module}"), attribute)
        return found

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
        """`aprove` may be meant for any group's subcommand, so those are candidates too."""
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
        with _minding_the_reader():
            return super().parse_args(context, words)

    def invoke(self, context: click.Context) -> Any:
        with _minding_the_reader():
            return super().invoke(context)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(context, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(c.name or "", c.get_short_help_str(64)) for c in commands])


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
def _minding_the_reader() -> Iterator[None]:
    """On a closed pipe click would exit with 1, which here means "refused"."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(_drop_output()) from None


def _drop_output() -> int:
    """Python flushes once more as it exits, and would complain of the closed pipe."""
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return _READER_LEFT


def run(arguments: Sequence[str]) -> int:
    # Looked for early, since a usage error may stop click before it gets to the option.
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    console = Console(wants_json="--json" in own)
    try:
        code = root.main(arguments, "git agent", standalone_mode=False, obj=console)
        return code if isinstance(code, int) else 0
    except click.exceptions.NoArgsIsHelpError as request:
        request.show()
        return BadUsage.exit_code
    except click.Abort:
        return _INTERRUPTED
    except Exception as error:
        failure = _explained(error)
        if isinstance(failure, Bug) and os.environ.get("GIT_AGENT_DEBUG"):
            raise
        console.fail(failure)
        return failure.exit_code
    finally:
        console.close()


def _explained(error: Exception) -> AgentError:
    from pydantic import ValidationError

    from git_agent.records.codec import Unreadable, explain

    match error:
        case AgentError():
            return error
        case click.UsageError():
            return BadUsage(
                error.format_message(),
                f"{error.ctx.command_path} -h" if error.ctx else "git agent -h",
            )
        case ValidationError():
            return BadUsage(explain(error)[0], "correct that value; nothing was written")
        case Unreadable():
            return CannotRun(f"a file cannot be read: {error.cause}", "git agent verify")
        case OSError() | click.ClickException():
            return CannotRun(str(error))
    return Bug(error)
