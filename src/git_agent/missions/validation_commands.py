"""`git agent milestone validate`, `attest` and `pass`: the commands that gather evidence."""

from collections.abc import Sequence
from pathlib import Path

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.command.options import actor_option, key_option, message_option
from git_agent.command.presenter import presenter
from git_agent.command.times import Seconds
from git_agent.command.writes import report, writes
from git_agent.decisions.delivery import write_on_branch
from git_agent.errors import CannotRun, Refused
from git_agent.missions import recheck, validation
from git_agent.missions.runner import DEFAULT_SECONDS, Attempt, Runner
from git_agent.missions.validation import Validation
from git_agent.records.contract import Assertion
from git_agent.text import counted, one_line, spelled_out
from git_agent.write.draft import Outcome
from git_agent.write.session import Session, Write

timeout_option = click.option(
    "--timeout",
    "seconds",
    type=Seconds(),
    default=DEFAULT_SECONDS,
    show_default=True,
    help="The time limit for each command, in seconds or as 10m.",
)
TOOL_TIMEOUT = ToolArgument(
    "timeout", "Seconds for each command.", type=click.FloatRange(0, 86_400, min_open=True)
)
TOOL_MILESTONE = ToolArgument(help="Such as M-x/MS-001.", required=True)


@as_tool(
    "runs commands",
    "Run the commands of a milestone's contract, or of a mission's own, and record exit codes.",
    cli_only=["check", "since"],
    id=TOOL_MILESTONE,
    seconds=TOOL_TIMEOUT,
)
@operation("validate")
@click.argument("id", metavar="M[/MS]", required=False)
@click.option("--check", is_flag=True, help="Repeat what has passed, and write nothing. For CI.")
@click.option(
    "--since", metavar="REV", help="With --check, only what may have changed after a commit."
)
@timeout_option
@actor_option
def validate(
    console: Console,
    id: str | None,
    check: bool,
    since: str | None,
    seconds: float,
    actor: str | None,
) -> int:
    """Run the contract's commands, and record their exit codes.

    With a mission's id, these are the mission's own; --check adds those of its passed milestones,
    and with no id covers every mission under way. Exits 1 if a blocking one fails.
    """
    session = console.session(actor)
    runner = runner_for(console, session, seconds)
    if check:
        done = Validation(Outcome(None), recheck.repeat(console.project(), id, since, runner))
    elif id and since is None:
        done = validation.validate(session, id, runner)
    else:
        raise click.UsageError(
            "--since needs --check" if id else "give a mission or a milestone, or --check"
        )
    if done.outcome.commit and not console.wants_json:
        report(console, done.outcome)
    console.answer(done.as_json, [_summary(done.attempts)])
    return 0 if done.is_ok else 1


def _summary(attempts: Sequence[Attempt]) -> str:
    if not attempts:
        return "No passed work has a command to repeat."
    failed = [f"{one.subject} {one.assertion.id}" for one in attempts if one.blocks]
    count = sum(one.passed for one in attempts)
    passed = f"{count} of {counted(len(attempts), 'assertion')} passed"
    return f"{passed}. Blocking and failed: {', '.join(failed)}." if failed else f"{passed}."


@as_tool(
    "writes",
    "Say in words what you saw, for an assertion that has no command and is not reviewed.",
    unsigned=True,
    cli_only=["branch", "push"],
    id=TOOL_MILESTONE,
    assertion=ToolArgument(required=True),
    message="seen",
)
@operation("attest")
@click.argument("id", metavar="M[/MS]")
@click.argument("assertion", required=False)
@message_option("What you saw.", required=True)
@key_option
@click.option("--branch", metavar="BRANCH", help="Attest this branch's code, with no checkout.")
@click.option("--push", is_flag=True, help="Push the commit, and none of your others.")
@actor_option
def attest(
    console: Console,
    id: str,
    assertion: str | None,
    message: str,
    key_file: Path | None,
    branch: str | None,
    push: bool,
    actor: str | None,
) -> None:
    """Vouch in words for an assertion that has no command."""
    present = presenter(console) if console.can_sign else None

    def prepare(session: Session) -> Write:
        return validation.prepare_attestation(session, id, assertion, message, key_file, present)

    if branch or push:
        report(console, write_on_branch(console.repo, actor, branch, id, prepare, push=push))
    else:
        session = console.session(actor)
        report(console, validation.attest(session, id, assertion, message, key_file, present))


@as_tool("runs commands", id=TOOL_MILESTONE, message="note", seconds=TOOL_TIMEOUT)
@operation("pass")
@click.argument("id", metavar="M/MS")
@timeout_option
@message_option("A closing note.")
@writes
def pass_(session: Session, console: Console, id: str, seconds: float, message: str) -> Outcome:
    """Run what lacks evidence for the present code, and pass the milestone if all is well."""
    return validation.pass_milestone(session, id, runner_for(console, session, seconds), message)


def runner_for(console: Console, session: Session, seconds: float) -> Runner:
    """Return a runner that reports to the console, and asks first where a key may be in reach."""
    if not seconds:
        raise click.UsageError("--timeout must be more than 0")
    asks_first = _may_hold_a_key(console, session)

    def announce(subject: str, assertion: Assertion) -> None:
        name = style.strong(f"{subject} {assertion.id}")
        shell_line = style.faint(f"$ {spelled_out(assertion.command or '')}")
        console.say(f"{name} {one_line(assertion.text)}", shell_line)
        if asks_first and not console.confirm("Run this branch's command as you?"):
            cause = f"{subject} {assertion.id} was not run, and nothing was written"
            raise Refused(cause, "leave it to CI, or run it where your key is out of reach")

    def conclude(attempt: Attempt) -> None:
        name = style.strong(f"{attempt.subject} {attempt.assertion.id}")
        verdict = style.state("passed" if attempt.passed else "failed")
        weight = "" if attempt.assertion.blocking else ", advisory"
        console.say(f"{name} {verdict} ({attempt.outcome}{weight})")

    return Runner(seconds, console.child_output, announce, conclude, console.check_canceled)


def _may_hold_a_key(console: Console, session: Session) -> bool:
    """Return whether a person is at the terminal, in a project whose approvals are signed."""
    if not console.is_interactive or session.agent or not _has_actor(session):
        return False
    project = console.project()
    return project.auditor.authority_over(project.tip()).policy.needs_signatures


def _has_actor(session: Session) -> bool:
    try:
        return bool(session.actor)
    except CannotRun:
        return False
