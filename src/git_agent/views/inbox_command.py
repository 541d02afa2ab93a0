"""`git agent inbox`: print what waits for a person."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import click

from git_agent import style
from git_agent.board.remote import all_branches
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.options import fetch_all, fetch_option, key_option, reader_option
from git_agent.command.times import Seconds
from git_agent.decisions.page import waitpoint_line
from git_agent.errors import AgentError, BadUsage
from git_agent.git.default_branch import remote_of
from git_agent.git.tips import REQUEST_REFSPECS, Tip
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.records.policy import Policy
from git_agent.text import clip, counted, listed, one_line
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import Inbox, InboxItem
from git_agent.write.comment_text import brief_comment_lines
from git_agent.write.signer import Signer

_PLACES_SHOWN = 3
_WATCH_SECONDS = 15
_Facts = Iterator[tuple[str, str | None]]


def inbox_lines(items: list[InboxItem | WantedAttestation], now: datetime) -> Iterator[str]:
    who: str | None
    for index, item in enumerate(items):
        if isinstance(item, InboxItem):
            decision, facts = item.question.standing.decision, _of_a_question(item)
            name, who, text = item.name, decision.requested_by, decision.prompt
        else:
            assertion, facts = item.check.assertion, _of_an_attestation(item)
            name, who, text = f"{item.check.subject} {assertion.id}", item.owner, assertion.text
        asked = style.age(item.since, now) + (f" by {one_line(who)}" if who else "")
        yield from [""] if index else []
        yield f"{style.strong(name)}  {style.faint(asked)}"
        yield style.indented(clip(text, 600))
        yield from (f"  {line}" for line in style.fields(facts))
        if isinstance(item, InboxItem):
            yield from (f"  {line}" for line in brief_comment_lines(item.comments))
    if not items:
        yield "Nothing waits for you."


def _of_an_attestation(item: WantedAttestation) -> _Facts:
    yield "needs", "your review of that work"
    yield "on", _places(item.tips)
    yield "blocks", item.check.subject
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.command)


def _of_a_question(item: InboxItem) -> _Facts:
    standing, blocks = item.question
    decision = standing.decision
    yield "gate", f"{decision.gate.action} {style.brief(decision.gate.resource_ref, 200)}"
    if tuple(decision.options) != DEFAULT_OPTIONS:
        yield "options", " | ".join(map(style.brief, decision.options))
    yield "on", _places(item.tips)
    yield "stale", one_line(standing.marks["stale"]) if standing.stale else None
    yield "blocks", ", ".join(map(waitpoint_line, blocks))
    yield "mission", None if blocks else one_line(decision.mission_id or "")
    if (standing.quorum or 1) > 1:
        yield "votes", f"{standing.approvals} of {standing.quorum}"
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.commands["approve"])


def _places(tips: list[Tip]) -> str:
    return listed([one_line(_place(tip)) for tip in tips], _PLACES_SHOWN)


def _place(tip: Tip) -> str:
    return (
        f"{tip.label} (asked on {tip.branch})" if tip.kind == "board" and tip.branch else tip.label
    )


@operation("inbox")
@fetch_option
@click.option("--all", "everyone", is_flag=True, help="Also those that are not for you to answer.")
@click.option("-i", "--interactive", is_flag=True, help="Show each, and answer it with one key.")
@key_option
@click.option("--watch", is_flag=True, help="Keep fetching, and tell you of each new one once.")
@click.option(
    "--interval", type=Seconds(), help=f"How often --watch fetches. [default: {_WATCH_SECONDS}]"
)
@reader_option
def inbox_command(
    console: Console,
    fetch: bool,
    everyone: bool,
    interactive: bool,
    key_file: Path | None,
    watch: bool,
    interval: float | None,
    actor: str | None,
) -> int:
    """List the questions and reviews that wait for you on any branch, oldest first.

    It reads the board, and every worktree, local and remote branch, and pull or merge request.
    With --fetch, it fetches the requests too, so a fork's questions are found.

    --watch also sends each new one to the Apprise URLs in your git setting agent.notify.
    """
    if interactive and (watch or console.wants_json or not console.is_interactive):
        ways = "use approve, reject, decision answer or decision comment instead"
        raise BadUsage("inbox -i needs a terminal, and takes no --watch or --json", ways)
    if interval is not None and not (watch and interval):
        raise click.UsageError("--interval goes with --watch, and is more than 0")
    if watch:
        _watch(console, actor, key_file, interval or _WATCH_SECONDS, everyone=everyone)
    everything = (all_branches(remote_of(console.repo)), *REQUEST_REFSPECS)
    code, now = fetch_all(console, *everything) if fetch else 0, datetime.now(UTC)
    inbox = Inbox(console.project(), now)
    items = inbox.items(_person(console, actor, inbox.authority.policy, key_file))
    shown = [item for item in items if everyone or not item.excuse]
    if interactive and shown:
        from git_agent.views.inbox_walk import Walk

        Walk(console, actor, key_file).through(shown)
    else:
        lines = inbox_lines(shown, now)
        console.answer(lambda: [item.as_json() for item in shown], lines, paged=True)
    if left_out := len(items) - len(shown):
        example = next(item.excuse for item in items if item.excuse)
        console.notice(f"--all shows {counted(left_out, 'question')} not for you ({example})")
    return code


def _watch(
    console: Console, actor: str | None, key_file: Path | None, seconds: float, *, everyone: bool
) -> None:
    from git_agent.views.inbox_watch import watch

    def waiting() -> list[InboxItem | WantedAttestation]:
        inbox = Inbox(console.project(), datetime.now(UTC))
        items = inbox.items(_person(console, actor, inbox.authority.policy, key_file))
        return [item for item in items if everyone or not item.excuse]

    def show(item: InboxItem | WantedAttestation) -> None:
        console.answer(item.as_json, ["", *inbox_lines([item], datetime.now(UTC))])

    watch(console, waiting, show, seconds)


def _person(
    console: Console, named: str | None, policy: Policy, key_file: Path | None
) -> str | None:
    """Return who is reading: the owner of the signing key if there is one, else the actor."""
    try:
        signer = None if named else Signer.find(console.session(None), policy, key_file)
    except AgentError as error:
        console.notice(error.cause, "warning")
        signer = None
    return signer.name if signer else console.reader(named)
