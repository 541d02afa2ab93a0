"""The commands of `decision` that give a verdict."""

from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click

from git_agent import limits
from git_agent.command.branching import writes_anywhere
from git_agent.command.console import Console
from git_agent.command.declare import Callback, operation
from git_agent.command.options import current_console, key_option, message_option
from git_agent.command.signing import present
from git_agent.command.times import expires_option
from git_agent.decisions import revoke as revoking
from git_agent.decisions import verdicts, vote_text
from git_agent.decisions.verdicts import Answer, Ballot
from git_agent.errors import BadUsage, Refused
from git_agent.records.codec import Unreadable
from git_agent.write.session import Session, Write
from git_agent.write.sheet import Present

_print_option = click.option(
    "--print",
    "as_text",
    is_flag=True,
    help="Commit nothing, and print the signed verdict for `decision record`.",
)


def _verdict_options(callback: Callback) -> Callback:
    options = (
        click.argument("id"),
        click.option("--option", metavar="TEXT", help="The option that you select."),
        message_option("The rationale."),
        key_option,
        _print_option,
    )
    for option in reversed(options):
        callback = option(callback)
    return callback


@operation("approve")
@_verdict_options
@expires_option("When the approval lapses")
@click.option("--once", is_flag=True, help="Let the approval open its gate one time.")
@click.option("--allow-unseen", is_flag=True, help="Also approve content that cannot be shown.")
@writes_anywhere
def approve(
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    expires_at: str | None,
    once: bool,
    allow_unseen: bool,
    as_text: bool,
) -> Write:
    """Say yes to one option."""
    answer = Answer("approve", option, message, expires_at, once)
    return _answer(
        session, id, answer, key_file, as_text, partial(present, allows_unseen=allow_unseen)
    )


@operation("reject")
@_verdict_options
@writes_anywhere
def reject(
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    as_text: bool,
) -> Write:
    """Say no."""
    return _answer(session, id, Answer("reject", option, message), key_file, as_text)


@operation("revise")
@_verdict_options
@writes_anywhere
def revise(
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    as_text: bool,
) -> Write:
    """Send the question back, to be asked again."""
    return _answer(session, id, Answer("revise", option, message), key_file, as_text)


@operation("revoke")
@click.argument("id")
@message_option("The reason.")
@key_option
@_print_option
@writes_anywhere
def revoke(session: Session, id: str, message: str, key_file: Path | None, as_text: bool) -> Write:
    """Take an approval back, so that it opens no gate any more.

    This binds once it is on the default branch. Run it there: the approval may be on any branch.
    """
    ballot = revoking.prepare(session, id, message, key_file, present)
    return _print(ballot) if as_text else _cast(ballot)


def _reads_a_ballot(callback: Callback) -> Callback:
    """Passes what FILE holds as `ballot`, and the decision that it answers as `id`."""

    @click.argument("file", type=click.File("rb"), default="-")
    @wraps(callback)
    def run(console: Console, file: BinaryIO, **options: Any) -> None:
        if file.isatty():
            console.say("Paste the verdict, then press Ctrl-D.")
        try:
            ballot = Ballot.of(vote_text.read(file.read(limits.RECORD_BYTES + 1)))
        except Unreadable as problem:
            hint = "give all that `git agent decision approve ID --print` printed"
            raise BadUsage(f"this is not a signed verdict: {problem.cause}", hint) from None
        callback(console, id=ballot.question.decision_id, ballot=ballot, **options)

    return run


@operation("record")
@_reads_a_ballot
@writes_anywhere
def record(session: Session, id: str, ballot: Ballot) -> Write:
    """Commit a verdict that an approver signed with --print.

    It is read from FILE, or from standard input. Anyone may do this, and it takes no key.
    """
    return _cast(ballot)


def _answer(
    session: Session,
    id: str,
    answer: Answer,
    key_file: Path | None,
    as_text: bool,
    show: Present = present,
) -> Write:
    ballot = verdicts.prepare(session, id, answer, key_file, show)
    return _print(ballot) if as_text else _cast(ballot)


def _cast(ballot: Ballot) -> Write:
    cast = revoking.cast if ballot.answer.verdict == "revoke" else verdicts.cast
    return lambda session: cast(session, ballot)


def _print(ballot: Ballot) -> NoReturn:
    if ballot.vote is None:
        cause = "only a signed verdict can be passed on as text, and no key is given"
        raise Refused(cause, "give --key FILE; git agent policy show lists the approvers")
    current_console().answer(ballot.vote.as_json, vote_text.lines(ballot.vote))
    raise click.exceptions.Exit
