"""`git agent approve` and `reject`: answer questions from anywhere, and publish the votes."""

from collections.abc import Sequence
from pathlib import Path

import click

from git_agent.board.publishing import Sharing
from git_agent.board.remote import fetch_questions
from git_agent.command.console import Console
from git_agent.command.declare import operation, person_only
from git_agent.command.options import actor_option
from git_agent.command.presenter import presenter
from git_agent.command.writes import report
from git_agent.decisions import locating, verdicts, voting
from git_agent.decisions.delivery import write_on_branch
from git_agent.decisions.locating import Located
from git_agent.decisions.verdict_commands import answer_options, limit_options
from git_agent.decisions.verdicts import Answer
from git_agent.errors import AgentError, Refused
from git_agent.git.tips import REQUEST_REFSPECS
from git_agent.records.lookup import UnknownId
from git_agent.text import command, listed
from git_agent.write.draft import Outcome
from git_agent.write.session import Session, Write
from git_agent.write.sheet import Present

_ids_argument = click.argument("typed", metavar="ID...", nargs=-1, required=True)


@operation("approve")
@_ids_argument
@answer_options
@limit_options
@actor_option
@person_only
def approve_command(
    console: Console,
    typed: tuple[str, ...],
    option: str | None,
    message: str,
    key_file: Path | None,
    expires_at: str | None,
    once: bool,
    reusable: bool,
    allow_unseen: bool,
    actor: str | None,
) -> None:
    """Say yes to questions, from any branch.

    This fetches, shows each sheet, signs, and publishes the vote on the board. While the policy
    lists no approver, it commits the verdict on the question's branch instead, and pushes that.
    """
    present = presenter(console, allows_unseen=allow_unseen)
    answer = Answer("approve", option, message, expires_at, once, reusable)
    _report(console, answer_all(console, actor, typed, answer, key_file, present))


@operation("reject")
@_ids_argument
@answer_options
@actor_option
@person_only
def reject_command(
    console: Console,
    typed: tuple[str, ...],
    option: str | None,
    message: str,
    key_file: Path | None,
    actor: str | None,
) -> None:
    """Say no to questions, from any branch.

    This fetches, signs, and publishes the vote on the board, where no force-push erases it.
    """
    answer = Answer("reject", option, message)
    _report(console, answer_all(console, actor, typed, answer, key_file, presenter(console)))


def _report(console: Console, outcomes: list[Outcome]) -> None:
    if console.wants_json:
        console.answer([one.as_json() for one in outcomes], ())


def answer_all(
    console: Console,
    actor: str | None,
    typed: Sequence[str],
    answer: Answer,
    key_file: Path | None,
    present: Present,
) -> list[Outcome]:
    """Give one answer to each question, and print each outcome at once unless JSON is wanted."""
    if trouble := fetch_questions(console.repo):
        console.notice(f"{trouble}; the questions are as last fetched", "warning")
    questions = {locating.pinned(one.decision): one for one in _locate_all(console, typed)}
    outcomes: list[Outcome] = []
    for found in questions.values():
        try:
            if found.authority.policy.needs_signatures:
                session = console.session(actor)
                vote = voting.prepare(session, found, answer, key_file, present).vote
                assert vote is not None
                shared = voting.share(console.repo, vote, Sharing.PUBLISH, is_fetched=not trouble)
                outcomes.append(voting.with_result(session, shared, found))
            else:
                outcomes.append(_by_name(console, actor, found, answer, key_file, present))
        except AgentError as error:
            if answered := [one.id or "" for one in outcomes]:
                error.hints = (*error.hints, f"your verdict on {listed(answered)} stands")
            raise
        if not console.wants_json:
            report(console, outcomes[-1])
    return outcomes


def _locate_all(console: Console, typed: Sequence[str]) -> list[Located]:
    """Find every question first. Pull requests can be many, so they are fetched only if needed."""
    try:
        found = [locating.locate(console.project(), one) for one in typed]
        names = (name.partition("@")[0] for name in typed)
        is_exact = all(name == one.decision.id for name, one in zip(names, found, strict=True))
        if is_exact and all(one.version.place.kind != "request" for one in found):
            return found
    except UnknownId:
        pass
    fetch_questions(console.repo, *REQUEST_REFSPECS)
    return [locating.locate(console.project(), one) for one in typed]


def _by_name(
    console: Console,
    actor: str | None,
    found: Located,
    answer: Answer,
    key_file: Path | None,
    present: Present,
) -> Outcome:
    """Commit an unsigned verdict on the question's branch. The board takes only signed ones."""
    id, place = found.decision.id, found.version.place
    is_here = place.kind == "detached" and place.oid == console.repo.head()
    if place.kind not in ("remote", "local") and not is_here:
        cause = f"with no approver a verdict is committed on a branch, and no branch here has {id}"
        enrol = command("policy", "add-approver", "NAME", "--key", "FILE")
        fetch = "have the asker push its branch, and then: git fetch"
        raise Refused(cause, fetch, f"to answer from anywhere: {enrol}")

    def prepare(session: Session) -> Write:
        ballot = verdicts.prepare(session, id, answer, key_file, present)
        return lambda session: verdicts.cast(session, ballot)

    branch = None if is_here else place.label
    return write_on_branch(console.repo, actor, branch, id, prepare, push=place.kind == "remote")
