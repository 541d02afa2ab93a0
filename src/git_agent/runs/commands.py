"""`git agent run`: keep the journal of an agent's run."""

import shlex
from typing import get_args

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, group
from git_agent.command.options import actor_option, id_option, message_option
from git_agent.command.writes import writes
from git_agent.errors import AgentError
from git_agent.git.foreground import NOT_EXECUTABLE, NOT_FOUND, Foreground
from git_agent.records.lifecycle import RUN
from git_agent.records.run import RunKind
from git_agent.runs import execute, runs
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


@group("run")
def run_group() -> None:
    """Keep the journal of one sitting of an agent."""


@as_tool(
    "writes",
    cli_only=["mission", "role", "task", "queued", "new_id"],
    subject=ToolArgument(help="M-x or M-x/MS-001. By default, your own."),
    message="activity",
)
@run_group.command()
@click.argument("subject", metavar="[M[/MS]]", required=False)
@click.option("--mission", metavar="ID", help="The same as M.")
@message_option("What the run is for.")
@click.option(
    "--kind",
    type=click.Choice(get_args(RunKind), case_sensitive=False),
    default="implement",
    show_default=True,
    help="The kind of work.",
)
@click.option("--role", metavar="TEXT", help="The agent's role.")
@click.option("--task", metavar="ID", help="The task. [default: the milestone]")
@click.option("--queued", is_flag=True, help="Only queue it; `run start ID` starts it.")
@id_option
@writes
def start(
    session: Session,
    subject: str | None,
    mission: str | None,
    message: str,
    kind: str,
    role: str | None,
    task: str | None,
    queued: bool,
    new_id: str | None,
) -> Outcome:
    """Begin a run, by default on the milestone that you have in progress."""
    if subject and mission:
        raise click.UsageError("give the mission as an argument or with --mission, not both")
    status = "queued" if queued else "running"
    options = runs.RunOptions(subject or mission, message, kind, role, task, status, new_id)
    return runs.start(session, options)


@run_group.command("exec")
@click.argument("words", metavar="[ID] -- COMMAND...", nargs=-1, required=True)
@click.option("--verbatim", is_flag=True, help="Commit the whole line, unless it holds a secret.")
@actor_option
def exec_(console: Console, words: tuple[str, ...], verbatim: bool, actor: str | None) -> int:
    """Run a command, record its exit code, and exit with it.

    Only the program, the tracked paths among its arguments and the exit code are committed.
    With no ID, the run is your own.
    """
    named, words = (words[0], words[1:]) if words[0][:2].upper() == "R-" else (None, words)
    if not words:
        raise click.UsageError("give the command to run, after --")
    session, foreground = console.session(actor), Foreground(console.repo)
    shown = shlex.join(words) if verbatim else execute.outline(console.repo, words)
    id = execute.rehearse(session, named, shown)
    with foreground.signals_passed_on():
        try:
            code = foreground.run(words, console.child_output)
        except OSError as error:
            console.notice(f"cannot run {words[0]}: {error.strerror}", "error")
            code = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
        _record(console, session, id, shown, code)
    return code


@as_tool("writes", message="note")
@run_group.command()
@click.argument("id", required=False)
@click.option(
    "--status",
    type=click.Choice(list(RUN.exits("running")), case_sensitive=False),
    default="completed",
    show_default=True,
    help="How it ended.",
)
@message_option("A closing note.")
@click.option("--next", "next_action", metavar="TEXT", default="", help="What should follow.")
@writes
def finish(
    session: Session, id: str | None, status: str, message: str, next_action: str
) -> Outcome:
    """End a run, by default your own."""
    return runs.finish(session, id, status, message, next_action)


def _record(console: Console, session: Session, id: str, shown: str, code: int) -> None:
    """Commit the exit code, or warn that this failed: the command has run either way."""
    try:
        outcome = execute.record(session, id, shown, code)
    except AgentError as error:
        notice = f"the command ran, and is not recorded: {error.cause}"
        console.notice(notice, "warning")
        outcome = Outcome(None, id, notices=[notice], details={"exit_code": code})
    console.answer(outcome.as_json, [])
    if outcome.commit and not console.wants_json:
        console.say(f"{style.commit(outcome.commit)} {id} recorded exit {code}")
