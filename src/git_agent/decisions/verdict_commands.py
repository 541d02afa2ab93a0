"""The commands of `decision` that give a verdict."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO

import click

from git_agent import limits
from git_agent.command.console import Console
from git_agent.command.declare import Callback, operation, person_only
from git_agent.command.options import actor_option, key_option, message_option
from git_agent.command.signing import presenter
from git_agent.command.times import expires_option
from git_agent.command.writes import report
from git_agent.decisions import revoke as revoking
from git_agent.decisions import verdicts, vote_text
from git_agent.decisions.verdicts import Answer, Ballot
from git_agent.errors import BadUsage, Refused
from git_agent.git.repository import Repository
from git_agent.records.codec import Unreadable
from git_agent.records.lookup import UnknownId
from git_agent.write.draft import Outcome
from git_agent.write.session import Session, Write

_print_option = click.option(
    "--print",
    "as_text",
    is_flag=True,
    help="Commit nothing, and print the signed verdict for `decision record`.",
)


def _gives_a_verdict(prepare: Callable[..., Write]) -> Callback:
    """Add --branch, --push and --as, and make the commit that `prepare` returns.

    `prepare` does the slow part, such as signing, once. Its commit can be made again on a newer
    tip if a push loses a race.
    """

    @person_only
    @click.option("--branch", metavar="BRANCH", help="Commit on this branch, with no checkout.")
    @click.option("--push", is_flag=True, help="Push the commit, and none of your others.")
    @actor_option
    @wraps(prepare)
    def run(
        console: Console, branch: str | None, push: bool, actor: str | None, **options: Any
    ) -> None:
        repo = console.repo
        try:
            if push:
                outcome = _push(
                    repo, actor, branch, options["id"], partial(prepare, console, **options)
                )
            else:
                session = _session(repo, actor, branch)
                outcome = prepare(console, session, **options)(session)
        except UnknownId as error:
            error.hints = (*error.hints, "git agent inbox finds those on other branches")
            raise
        report(console, outcome)

    return run


def _session(repo: Repository, actor: str | None, branch: str | None) -> Session:
    if branch is None:
        return Session(repo, actor)
    from git_agent.git.branches import branch_named, local_target

    return Session(repo, actor, local_target(repo, branch_named(repo, branch)))


def _push(
    repo: Repository,
    actor: str | None,
    branch: str | None,
    decision: str,
    prepare: Callable[[Session], Write],
) -> Outcome:
    from git_agent.git.branches import branch_named
    from git_agent.write.publishing import Publisher

    name = branch or repo.head_ref()
    if name is None:
        raise click.UsageError("HEAD is detached, so --push needs --branch")
    return Publisher(repo, actor, branch_named(repo, name), decision).publish(prepare)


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
@_gives_a_verdict
def approve(
    console: Console,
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
    present = presenter(console, allows_unseen=allow_unseen)
    return _deliver(console, verdicts.prepare(session, id, answer, key_file, present), as_text)


@operation("reject")
@_verdict_options
@_gives_a_verdict
def reject(
    console: Console,
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    as_text: bool,
) -> Write:
    """Say no."""
    ballot = verdicts.prepare(
        session, id, Answer("reject", option, message), key_file, presenter(console)
    )
    return _deliver(console, ballot, as_text)


@operation("revise")
@_verdict_options
@_gives_a_verdict
def revise(
    console: Console,
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    as_text: bool,
) -> Write:
    """Send the question back, to be asked again."""
    ballot = verdicts.prepare(
        session, id, Answer("revise", option, message), key_file, presenter(console)
    )
    return _deliver(console, ballot, as_text)


@operation("revoke")
@click.argument("id")
@message_option("The reason.")
@key_option
@_print_option
@_gives_a_verdict
def revoke(
    console: Console, session: Session, id: str, message: str, key_file: Path | None, as_text: bool
) -> Write:
    """Take an approval back, so that it opens no gate any more.

    This binds once it is on the default branch. Run it there: the approval may be on any branch.
    """
    ballot = revoking.prepare(session, id, message, key_file, presenter(console))
    return _deliver(console, ballot, as_text)


def _reads_a_ballot(callback: Callback) -> Callback:
    """Add FILE, and pass what it holds as `ballot`, and the decision that it answers as `id`."""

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
@_gives_a_verdict
def record(console: Console, session: Session, id: str, ballot: Ballot) -> Write:
    """Commit a verdict that an approver signed with --print.

    It is read from FILE, or from standard input. Anyone may do this, and it takes no key.
    """
    return _cast(ballot)


def _cast(ballot: Ballot) -> Write:
    cast = revoking.cast if ballot.answer.verdict == "revoke" else verdicts.cast
    return lambda session: cast(session, ballot)


def _deliver(console: Console, ballot: Ballot, as_text: bool) -> Write:
    """Return the commit that casts a ballot. With --print, print the ballot and exit instead."""
    if not as_text:
        return _cast(ballot)
    if ballot.vote is None:
        cause = "only a signed verdict can be passed on as text, and no key is given"
        raise Refused(cause, "give --key FILE; git agent policy show lists the approvers")
    console.answer(ballot.vote.as_json, vote_text.lines(ballot.vote))
    raise click.exceptions.Exit


COMMANDS = (approve, reject, revise, record, revoke)
