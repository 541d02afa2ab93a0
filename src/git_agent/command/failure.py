"""Turning whatever a command raises into an error with a cause, hints and an exit code."""

import os
from collections.abc import Sequence
from dataclasses import replace

import click

from git_agent.errors import AgentError, BadUsage, Bug, CannotRun, Refused
from git_agent.git.sandbox import advice_if_read_only
from git_agent.text import command


def as_agent_error(error: Exception) -> AgentError:
    """Return the error to report. With GIT_AGENT_DEBUG set, raise a bug for its traceback."""
    # It may come from Python, git or libgit2, and each has an error of its own.
    if not isinstance(error, Refused | BadUsage) and (advice := advice_if_read_only(str(error))):
        return CannotRun(f"the repository cannot be written from here: {error}", advice)
    match error:
        case AgentError():
            return error
        case click.UsageError():
            command = error.ctx.command_path if error.ctx else "git agent"
            return BadUsage(error.format_message(), f"{command} -h")
        case OSError() | click.ClickException():
            return CannotRun(str(error))

    # These are slow to import, and the common errors above do without them.
    from pydantic import ValidationError

    from git_agent.records.codec import Unreadable, explain

    match error:
        case ValidationError():
            return BadUsage(explain(error)[0], "correct that value; nothing was written")
        case Unreadable():
            return CannotRun(f"a file cannot be read: {error.cause}", "git agent verify")
    if os.environ.get("GIT_AGENT_DEBUG"):
        raise error
    return Bug(error)


def without_circular_advice(error: AgentError, arguments: Sequence[str]) -> AgentError:
    """Take the command that was just refused out of the error's advice.

    A rule gives one fix to every entry point, and cannot know that it is the very command.
    """
    typed = command(*(word for word in arguments if word != "--json")).lower()
    error.hints = tuple(hint for hint in error.hints if hint.lower() != typed)
    if hasattr(error, "findings"):
        error.findings = [
            replace(one, fix=command("show", one.record) if one.record else command("status"))
            if f"{typed} ".startswith(f"{one.fix} ".lower())
            else one
            for one in error.findings
        ]
    return error
