"""The commands of `decision` that give a verdict."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click

from git_agent import limits
from git_agent.board.remote import fetch_questions, latest_board
from git_agent.command.console import Console
from git_agent.command.declare import Callback, operation, person_only
from git_agent.command.options import actor_option, key_option, message_option
from git_agent.command.presenter import presenter
from git_agent.command.times import expires_option
from git_agent.command.writes import report
from git_agent.decisions import locating, revocation, verdicts, vote_text, voting
from git_agent.decisions.delivery import Delivery
from git_agent.decisions.verdicts import Answer, Ballot
from git_agent.errors import BadUsage, Refused
from git_agent.records.codec import Unreadable
from git_agent.records.lookup import UnknownId
from git_agent.write.session import Session
from git_agent.write.sheet import Present

_print_option = click.option(
    "--print",
    "as_text",
    is_flag=True,
    help="Commit nothing, and print the signed verdict for `decision record`.",
)


_Prepare = Callable[..., Ballot]


def _gives_a_verdict(
    prepare: _Prepare, for_the_board: _Prepare | None = None, *, prefers_the_board: bool = True
) -> Callback:
    """Add --branch, --push and --as, and commit the ballot that `prepare` returns.

    `prepare` does the slow part, such as signing, once. Its commit can be made again on a newer
    tip if a push loses a race. `for_the_board` signs instead where the vote needs no branch;
    without `prefers_the_board`, only for a question that this branch lacks.
    """

    @person_only
    @click.option("--branch", metavar="BRANCH", help="Commit on this branch, with no checkout.")
    @click.option("--push", is_flag=True, help="Push the commit, and none of your others.")
    @actor_option
    @wraps(prepare)
    def run(
        console: Console,
        branch: str | None,
        push: bool,
        actor: str | None,
        as_text: bool = False,
        **options: Any,
    ) -> None:
        def sign(how: _Prepare, session: Session) -> Ballot:
            ballot = how(console, session, **options)
            if as_text:
                _print(console, ballot)
            return ballot

        delivery = Delivery(console.repo, push, is_signed_here="ballot" not in options)
        try:
            may_skip = not branch and (prefers_the_board or _is_elsewhere(console, options["id"]))
            if for_the_board and may_skip and _needs_no_branch(console, options["id"], push=push):
                outcome = delivery.to_the_board(sign(for_the_board, console.session(actor)))
            else:
                outcome = delivery.to_a_branch(actor, branch, options["id"], partial(sign, prepare))
        except UnknownId as error:
            error.hints = (*error.hints, "git agent inbox finds those on other branches")
            raise
        report(console, outcome)

    return run


def _binds_from_anywhere(prepare: _Prepare) -> Callback:
    return _gives_a_verdict(prepare, prepare)


def _answers(*, prefers_the_board: bool) -> Callable[[_Prepare], Callback]:
    """Declare a verdict whose callback is given `sign`, for this branch or for the board."""

    def declare(prepare: _Prepare) -> Callback:
        here = wraps(prepare)(partial(prepare, sign=verdicts.prepare))
        anywhere = partial(prepare, sign=_sign_anywhere)
        return _gives_a_verdict(here, anywhere, prefers_the_board=prefers_the_board)

    return declare


def _sign_anywhere(
    session: Session, id: str, answer: Answer, key_file: Path | None, present: Present
) -> Ballot:
    return voting.prepare(session, locating.locate(session.view, id), answer, key_file, present)


def _is_elsewhere(console: Console, typed: str) -> bool:
    """Return whether the board is published, and an id names a question that this branch lacks."""
    view = console.project()
    if not view.board.is_published:
        return False
    return locating.locate_if_elsewhere(view, view.state(view.tip()).legal, typed) is not None


def _needs_no_branch(console: Console, typed: str, *, push: bool) -> bool:
    """Return whether a vote goes to the board alone, so that a locked branch gets no commit."""
    here, authority = console.session(None).read()
    if not authority.policy.needs_signatures:
        return False
    board = latest_board(console.repo)
    if board.is_published:
        fetch_questions(console.repo)
    is_elsewhere = console.repo.head_ref() is None or not here.decision(typed)
    return (board.is_published and not push) or (is_elsewhere and (board.exists or push))


def answer_options(callback: Callback) -> Callback:
    option = click.option("--option", metavar="TEXT", help="The option that you select.")
    return option(message_option("The rationale.")(key_option(callback)))


def limit_options(callback: Callback) -> Callback:
    """Add the options that only an approval has."""
    options = (
        expires_option("When the approval lapses"),
        click.option("--once", is_flag=True, help="Let the approval open its gate one time."),
        click.option("--reusable", is_flag=True, help="Let a command run more than one time."),
        click.option(
            "--allow-unseen", is_flag=True, help="Also approve content that cannot be shown."
        ),
    )
    for option in reversed(options):
        callback = option(callback)
    return callback


def _verdict_options(callback: Callback) -> Callback:
    return click.argument("id")(answer_options(_print_option(callback)))


@operation("approve")
@_verdict_options
@limit_options
@_answers(prefers_the_board=False)
def approve(
    console: Console,
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    expires_at: str | None,
    once: bool,
    reusable: bool,
    allow_unseen: bool,
    sign: _Prepare,
) -> Ballot:
    """Say yes to one option, in a commit on the question's branch."""
    answer = Answer("approve", option, message, expires_at, once, reusable)
    present = presenter(console, allows_unseen=allow_unseen)
    return sign(session, id, answer, key_file, present)


@operation("reject")
@_verdict_options
@_answers(prefers_the_board=False)
def reject(
    console: Console,
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    sign: _Prepare,
) -> Ballot:
    """Say no, in a commit on the question's branch."""
    answer = Answer("reject", option, message)
    return sign(session, id, answer, key_file, presenter(console))


@operation("revise")
@_verdict_options
@_answers(prefers_the_board=True)
def revise(
    console: Console,
    session: Session,
    id: str,
    option: str | None,
    message: str,
    key_file: Path | None,
    sign: _Prepare,
) -> Ballot:
    """Send the question back, to be asked again.

    Once the board is published, this works from any branch and commits on none.
    """
    answer = Answer("revise", option, message)
    return sign(session, id, answer, key_file, presenter(console))


@operation("revoke")
@click.argument("id")
@message_option("The reason.")
@key_option
@_print_option
@_binds_from_anywhere
def revoke(
    console: Console, session: Session, id: str, message: str, key_file: Path | None
) -> Ballot:
    """Take an approval back, so that it opens no gate any more.

    Once the board is published, this binds at once, from any branch, and commits on none. Until
    then it binds when its commit is on the default branch. The approval may be on any branch.
    """
    return revocation.prepare(session, id, message, key_file, presenter(console))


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
def record(console: Console, session: Session, id: str, ballot: Ballot) -> Ballot:
    """Commit a verdict that an approver signed with --print.

    It is read from FILE, or from standard input. Anyone may do this, and it takes no key.
    """
    return ballot


def _print(console: Console, ballot: Ballot) -> NoReturn:
    """Print a ballot for `decision record`, and exit."""
    if ballot.vote is None:
        cause = "only a signed verdict can be passed on as text, and no key is given"
        raise Refused(cause, verdicts.GIVE_A_KEY)
    console.answer(ballot.vote.as_json, vote_text.lines(ballot.vote))
    raise click.exceptions.Exit
