"""Turning whatever a command raises into an error with a cause, hints and an exit code."""

import os

import click

from git_agent.errors import AgentError, BadUsage, Bug, CannotRun


def as_agent_error(error: Exception) -> AgentError:
    """Return the error to report. With GIT_AGENT_DEBUG set, raise a bug for its traceback."""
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
