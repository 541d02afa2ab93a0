"""`git agent ask`: commit a question, publish it, and wait for its verdict."""

import time
from typing import Any

import click

from git_agent import style
from git_agent.board.remote import fetch_board
from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.command.options import actor_option
from git_agent.decisions import ask
from git_agent.decisions.catch_up_commit import commit_catch_up
from git_agent.decisions.request_options import request_options, wording_from
from git_agent.decisions.wait import (
    DEFAULT_SECONDS,
    TOOL_TIMEOUT,
    WaitOptions,
    result_lines,
    wait,
    waiting_options,
)
from git_agent.decisions.watch import WaitResult
from git_agent.errors import AgentError
from git_agent.git import transfer
from git_agent.git.branches import branch_named
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme, command_in
from git_agent.text import command
from git_agent.write.publisher import fast_forward
from git_agent.write.session import Session


@as_tool(
    "publishes",
    """Ask a person, publish the question, and wait for the verdict. Go on only if `ok` is true.

    Words are enough. To have something allowed, add `action` with `resource`, or one of `proposal`,
    `merge_into`, `release`, `force_push`, `delete` and `command`; `gate_run` then runs a command.
    If `outcome` is `timeout`, call this again with the same arguments: nothing is asked twice.
    If it is `commented`, first read `comments`, and reply with `decision_comment`.
    """,
    kind="type",
    task_id="task",
    new_id="id",
    expires_at=ToolArgument("expires_in", "Seconds until the waitpoint lapses.", implies="wait"),
    seconds=TOOL_TIMEOUT,
)
@operation("ask")
@click.argument("prompt", metavar="[TEXT]", required=False)
@request_options
@waiting_options
@actor_option
def ask_command(
    console: Console,
    prompt: str | None,
    seconds: float | None,
    no_wait: bool,
    actor: str | None,
    **options: Any,
) -> int:
    """Ask a person, and wait for the answer.

    This commits the question, and publishes it on the board with the code that it is about. Words
    alone make a question that opens no gate. It exits as `wait` does: 0 for a valid approval or an
    answer to such a question, 1 for any other verdict, and 3 on a timeout or a new comment. Run the
    same line again to go on waiting.
    """
    deadline = time.monotonic() + (DEFAULT_SECONDS if seconds is None else seconds)
    wording, notices = wording_from(console.repo, prompt, options), []

    def tell(text: str, label: str = "warning") -> None:
        if text not in notices:
            notices.append(text)
            console.notice(text, label)

    is_fetched = _fetch(console)
    session = console.session(actor)
    asked = ask.ask_once(session, wording, tell)
    assert asked.id is not None and isinstance(asked.record, Decision)
    published = ask.publish(session, asked.id, is_fetched=is_fetched)
    for text in (*asked.notices, *published.notices):
        tell(text, "note")
    if asked.commit and not session.view.board.votes(asked.id):
        console.notice(f"asked {asked.id}; a person answers with {_answering(asked.record)}")
    left = 0 if no_wait else max(deadline - time.monotonic(), 0)
    fetches = session.view.board.remote is not None and not (no_wait and not is_fetched)
    ending = wait(console.repo, asked.id, WaitOptions(left, fetches, tell, console.sleep))
    for text in _afterwards(session, ending):
        tell(text, "note")
    data = {**ending.as_json(), "shared": published.is_shared, "notices": notices}
    if guarded := command_in(ending.decision.gate):
        data["run"] = list(guarded.words)
        if ending.exit_code == 0:
            console.notice(command("gate", "run", "--", *guarded.words), "next")
    if no_wait and ending.outcome == "timeout":
        line = f"{style.strong(asked.id)} {style.state('open')}"
        console.answer(data | {"outcome": "open"}, [line])
        if asked.commit:
            console.committed(asked.commit)
        return 0
    console.answer(data, result_lines(ending))
    return ending.exit_code


def _fetch(console: Console) -> bool:
    """Learn the earlier noes and verdicts. If the remote is down, publishing says so."""
    try:
        fetch_board(console.repo)
    except transfer.Unreachable:
        return False
    return True


def _answering(decision: Decision) -> str:
    """Return the command that answers a question. One in words alone may be no yes or no."""
    approve = command("approve", decision.id)
    if Scheme.of(decision.gate) is not Scheme.QUESTION:
        return approve
    return f"{approve}, or {command('decision', 'answer', decision.id, 'TEXT')}"


def _afterwards(session: Session, ending: WaitResult) -> list[str]:
    """Record a verdict on this branch, and return what the asker should know."""
    id = ending.decision.id
    if ending.is_pending:
        return ["run the same line again to wait for the answer; it asks nothing twice"]
    try:
        _record(session, ending)
        ask.publish(session, id)
    except AgentError as error:
        return [f"this branch does not record the verdict yet: {error.cause}"]
    if ending.outcome == "answered" and not ending.is_ok:
        return ["to have it approved, ask again in other words"]
    if ending.outcome == "revision_requested":
        reopen = command("decision", "reopen", id)
        return [f"change the code or the words and ask again; to ask the same, first run {reopen}"]
    is_taken_back = any(one.kind in ("revoked", "overruled") for one in ending.objections)
    if ending.outcome == "rejected" or is_taken_back:
        refresh = command("decision", "refresh", id)
        return [f"only if the approver wants to be asked again: {refresh}"]
    return []


def _record(session: Session, ending: WaitResult) -> None:
    repo, ref = session.repo, session.repo.head_ref()
    if ref and ending.place == (branch := branch_named(repo, ref)).published:
        fast_forward(repo, branch, repo.commit(branch.tracking_ref))
    commit_catch_up(session)
