"""`decision approve`, `reject` and `revise`."""

from pathlib import Path

import click

from git_agent.actions import verdicts
from git_agent.actions.session import Session
from git_agent.actions.verdicts import Answer
from git_agent.cli.branching import Write, writes_anywhere
from git_agent.cli.framework import Callback, command
from git_agent.cli.times import expires_option
from git_agent.cli.writing import current_console, key_option, message_option
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Statement
from git_agent.text import printable


def _verdict_options(callback: Callback) -> Callback:
    options = (
        click.argument("id"),
        click.option("--option", metavar="TEXT", help="The option that you select."),
        message_option("The rationale."),
        key_option,
    )
    for option in reversed(options):
        callback = option(callback)
    return callback


@command("approve")
@_verdict_options
@expires_option("When the approval lapses")
@click.option("--once", is_flag=True, help="Let the approval open its gate one time.")
@writes_anywhere
def approve(
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    expires_at: str | None,
    once: bool,
) -> Write:
    """Say yes to one option."""
    return _answer(session, id, Answer("approve", option, message, expires_at, once), key_file)


@command("reject")
@_verdict_options
@writes_anywhere
def reject(
    session: Session, id: str, option: str | None, message: str, key_file: Path | None
) -> Write:
    """Say no."""
    return _answer(session, id, Answer("reject", option, message), key_file)


@command("revise")
@_verdict_options
@writes_anywhere
def revise(
    session: Session, id: str, option: str | None, message: str, key_file: Path | None
) -> Write:
    """Send the question back, to be asked again."""
    return _answer(session, id, Answer("revise", option, message), key_file)


def _answer(session: Session, id: str, answer: Answer, key_file: Path | None) -> Write:
    ballot = verdicts.prepare(session, id, answer, key_file, _present)
    return lambda session: verdicts.cast(session, ballot)


def _present(statement: Statement, snapshot: Snapshot) -> None:
    current_console().say(printable(statement.question.prompt))
