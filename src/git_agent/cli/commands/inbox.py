from datetime import UTC, datetime

import click

from git_agent.actions.session import Session
from git_agent.actions.signer import Signer
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.reading import fetch_all, fetch_option, reader, reader_option
from git_agent.errors import AgentError
from git_agent.queries.inbox import Inbox
from git_agent.records.policy import Policy
from git_agent.render.inbox import inbox_lines
from git_agent.text import counted


@command("inbox")
@fetch_option
@click.option("--all", "everyone", is_flag=True, help="Also those that are not for you to answer.")
@reader_option
def main(console: Console, fetch: bool, everyone: bool, actor: str | None) -> int:
    """List the questions and reviews that wait for you on any branch, oldest first.

    It reads every worktree, local and remote branch, and fetched pull request.
    """
    code, now = fetch_all(console) if fetch else 0, datetime.now(UTC)
    inbox = Inbox(console.project(), now)
    items = inbox.items(_person(console, actor, inbox.authority.policy))
    shown = [item for item in items if everyone or not item.excuse]
    console.answer(lambda: [item.as_json() for item in shown], inbox_lines(shown, now), paged=True)
    if left_out := len(items) - len(shown):
        example = next(item.excuse for item in items if item.excuse)
        console.notice(f"--all shows {counted(left_out, 'question')} not for you ({example})")
    return code


def _person(console: Console, named: str | None, policy: Policy) -> str | None:
    """A verdict's actor is whoever owns the key, whatever their e-mail address."""
    try:
        signer = None if named else Signer.find(Session(console.repo), policy, None)
    except AgentError as error:
        console.notice(error.cause, "warning")
        signer = None
    return signer.name if signer else reader(console, named)
