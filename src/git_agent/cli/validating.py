"""`milestone validate`, `attest` and `pass`."""

from pathlib import Path

import click

from git_agent.actions import validation
from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.actions.validation import Runner
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.times import Seconds
from git_agent.cli.writing import (
    actor_option,
    current_console,
    key_option,
    message_option,
    report,
    writes,
)
from git_agent.records.contract import Assertion
from git_agent.records.evidence import Result
from git_agent.render import style
from git_agent.text import counted, one_line

_timeout = click.option(
    "--timeout",
    "seconds",
    type=Seconds(),
    default=validation.DEFAULT_SECONDS,
    show_default=True,
    help="The time limit for each command, in seconds or as 10m.",
)


@command("validate")
@click.argument("id", metavar="M[/MS]")
@_timeout
@actor_option
def validate(console: Console, id: str, seconds: float, actor: str | None) -> int:
    """Run the contract's commands, and record their exit codes.

    With a mission's id, these are the mission's own. Exits 1 if a blocking one fails.
    """
    done = validation.validate(Session(console.repo, actor), id, watched(console, seconds))
    if console.wants_json:
        results = [result.as_json() for result in done.results]
        console.answer({**done.outcome.as_json(), "ok": not done.failures, "results": results}, [])
    else:
        report(console, done.outcome)
        if done.failures:
            console.notice(f"{counted(len(done.failures), 'blocking assertion')} failed", "error")
    return 1 if done.failures else 0


@command("attest")
@click.argument("id", metavar="M[/MS]")
@click.argument("assertion", required=False)
@message_option("What you saw.", required=True)
@key_option
@writes
def attest(
    session: Session, id: str, assertion: str | None, message: str, key_file: Path | None
) -> Outcome:
    """Vouch in words for an assertion that has no command."""
    return validation.attest(session, id, assertion, message, key_file)


@command("pass")
@click.argument("id", metavar="M/MS")
@_timeout
@message_option("A closing note.")
@writes
def pass_(session: Session, id: str, seconds: float, message: str) -> Outcome:
    """Run what lacks evidence for the present code, and pass the milestone if all is well."""
    return validation.pass_milestone(session, id, watched(current_console(), seconds), message)


def watched(console: Console, seconds: float) -> Runner:
    def announce(assertion: Assertion) -> None:
        shell_line = style.faint(f"$ {one_line(assertion.command or '')}")
        console.say(f"{style.strong(assertion.id)} {one_line(assertion.text)}", shell_line)

    def conclude(assertion: Assertion, result: Result) -> None:
        verdict = style.state("passed" if result.passed else "failed")
        weight = "" if assertion.blocking else ", advisory"
        console.say(f"{style.strong(assertion.id)} {verdict} ({result.outcome}{weight})")

    return Runner(seconds, 2 if console.wants_json else 1, announce, conclude)
