"""The options and the output that many commands share."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import Callback
from git_agent.errors import CannotRun
from git_agent.git.actor import actor_in
from git_agent.hooks.status import lapsed
from git_agent.write.draft import Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session

_STEPS_SHOWN = 20

actor_option = click.option(
    "--as", "actor", metavar="ACTOR", help="Who acts. [default: GIT_AGENT_ACTOR, else user.email]"
)
id_option = click.option("--id", "new_id", metavar="ID", help="The new record's id.")
key_option = click.option(
    "--key",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A private key, or its .pub if ssh-agent holds it. [default: agent.signingKey]",
)


def message_option(text: str, **options: Any) -> Callable[[Callback], Callback]:
    defaults: dict[str, Any] = options or {"default": ""}
    return click.option("-m", "--message", metavar="TEXT", help=text, **defaults)


def writes(action: Callable[..., Outcome]) -> Callback:
    """Adds --as, passes a session in place of the console, and reports the outcome."""

    @actor_option
    @wraps(action)
    def run(console: Console, actor: str | None, **options: Any) -> None:
        report(console, action(Session(console.repo, actor), **options))

    return run


def needs_permission(action: Callable[..., Outcome]) -> Callback:
    """Adds the options that ask for an approval or use one, as one `permission` argument."""

    @click.option("--request", is_flag=True, help="Ask for the approval that this needs.")
    @click.option("--decision", metavar="ID", help="The approval to use. [default: any that fits]")
    @message_option("The reason.")
    @click.option("--id", "new_id", metavar="ID", help="With --request, the decision's id.")
    @wraps(action)
    def run(
        *args: Any,
        request: bool,
        decision: str | None,
        message: str,
        new_id: str | None,
        **rest: Any,
    ) -> Outcome:
        if request and decision:
            raise click.UsageError("give --request or --decision, not both")
        return action(*args, permission=Permission(request, decision, message, new_id), **rest)

    return run


def current_console() -> Console:
    return click.get_current_context().ensure_object(Console)


def report(console: Console, outcome: Outcome) -> None:
    outcome = replace(outcome, notices=[*outcome.notices, *_hook_notices(console)])
    console.answer(outcome.as_json, _lines(outcome))
    for notice in () if console.wants_json else outcome.notices:
        console.notice(notice)


def _hook_notices(console: Console) -> Iterator[str]:
    """Another tool, such as husky, can displace our hooks without a word."""
    for hook in lapsed(console.repo)[:1]:
        cause = f"the {hook.name} hook no longer runs ({hook.problem})"
        yield f"{cause}; to run it beside your other hooks: git agent hooks install"


def _lines(outcome: Outcome) -> Iterator[str]:
    if outcome.commit is None:
        yield "Nothing to change."
        return
    commit = style.commit(outcome.commit)
    steps = [step for step in outcome.steps if not step.is_edit]
    if not steps:
        yield f"{commit} {outcome.subject}"
    for step in steps[:_STEPS_SHOWN]:
        yield f"{commit} {style.step(step.id, step.source, step.target, step.actor)}"
    if len(steps) > _STEPS_SHOWN:
        yield f"{commit} and {len(steps) - _STEPS_SHOWN} more steps"


reader_option = click.option(
    "--as", "actor", metavar="ACTOR", help="Who asks. [default: GIT_AGENT_ACTOR, else user.email]"
)
fetch_option = click.option("--fetch", is_flag=True, help="Fetch every remote first.")


def reader(console: Console, named: str | None) -> str | None:
    """A read goes on where nothing says who is asking."""
    try:
        return actor_in(console.repo, named)
    except CannotRun:
        return None


def fetch_all(console: Console) -> int:
    """The exit code to end with. One remote that is down does not hide the others' news."""
    from git_agent.git import transfer

    code = 0
    for remote in console.repo.remotes():
        if sys.stderr.isatty():
            console.notice(f"fetching {remote}")
        try:
            transfer.fetch(console.repo, remote)
        except transfer.Unreachable as error:
            console.notice(f"{error.cause}; its branches are as last fetched", "warning")
            code = error.exit_code
    return code
