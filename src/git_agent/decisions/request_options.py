"""The options that say what a question is about, which `decision request` and `ask` share."""

import shlex
from collections.abc import Mapping
from typing import Any, get_args

import click

from git_agent.command.declare import Callback
from git_agent.command.options import id_option
from git_agent.command.times import expires_option
from git_agent.decisions.subjects import RequestedSubject, TypedQuestion
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.git.repository import Repository
from git_agent.records.decision import ACTIONS, DecisionType, Gate
from git_agent.records.gate_subject import ShellCommand
from git_agent.text import same_line

_SCHEMES = {
    "proposal": "proposal",
    "merge_into": "merge",
    "release": "release",
    "force_push": "force-push",
    "delete": "delete",
    "command": "command",
}
ONE_THING = (
    "give --action with --resource, "
    "or one of --proposal, --merge-into, --release, --force-push, --delete and --command"
)
commit_option = click.option(
    "--commit",
    metavar="REV",
    help="The code to release or force-push. [default: the tag or branch, else HEAD]",
)
_OPTIONS = (
    click.option(
        "--type",
        "kind",
        type=click.Choice(get_args(DecisionType), case_sensitive=False),
        help="The kind of question. [default: follows from the gate]",
    ),
    click.option(
        "--action",
        type=click.Choice(ACTIONS, case_sensitive=False),
        help="What an approval allows.",
    ),
    click.option("--resource", metavar="NAME", help="What it allows that on."),
    click.option("--proposal", metavar="PATH", help="Ask about this file, as it is committed now."),
    click.option("--merge-into", metavar="BRANCH", help="Ask to merge this branch's exact change."),
    click.option("--release", metavar="TAG", help="Ask to put this tag on exactly this code."),
    click.option("--force-push", metavar="REF", help="Ask to replace a protected branch or tag."),
    click.option("--delete", metavar="REF", help="Ask to delete a protected branch or tag."),
    click.option("--command", metavar="CMD", help="Ask to run this, here and on this code."),
    commit_option,
    click.option(
        "--option",
        "options",
        metavar="TEXT",
        multiple=True,
        help="A possible answer; give two or more. [default: approve, reject, revise]",
    ),
    click.option("--mission", metavar="ID", help="The mission that asks."),
    click.option("--task", "task_id", metavar="ID", help="The task that asks."),
    click.option("--wait", is_flag=True, help="Also make a waitpoint that the verdict will move."),
    expires_option("When that waitpoint lapses"),
    id_option,
)


def request_options(callback: Callback) -> Callback:
    for option in reversed(_OPTIONS):
        callback = option(callback)
    return callback


def wording_from(repo: Repository, prompt: str | None, given: Mapping[str, Any]) -> TypedQuestion:
    """Return the question that these options ask. One named after a field needs no code here."""
    fields = dict(given)
    take = fields.pop
    subject = _subject(repo, {option: take(option) for option in _SCHEMES}, take("commit"))
    action, resource = take("action"), take("resource")
    if (subject and action) or bool(action) != bool(resource):
        raise click.UsageError(ONE_THING)
    wait, expires_at = take("wait"), take("expires_at")
    if expires_at and not wait:
        raise click.UsageError("--expires says when the waitpoint lapses, so it needs --wait")
    gate = Gate.model_validate({"action": action, "resource_ref": resource}) if action else None
    return TypedQuestion(
        _prompt_for(subject) if prompt is None else prompt,
        subject or gate,
        take("kind"),
        take("options"),
        take("mission"),
        take("new_id"),
        WaitpointOptions(expires_at=expires_at) if wait else None,
        fields,
    )


def _subject(
    repo: Repository, named: dict[str, str | None], commit: str | None
) -> RequestedSubject | None:
    """Return the file or the ref that the options ask about, if they name one."""
    given = [(_SCHEMES[option], name) for option, name in named.items() if name is not None]
    if len(given) > 1:
        raise click.UsageError(ONE_THING)
    scheme, name = given[0] if given else ("", "")
    if commit and scheme not in ("release", "force-push"):
        raise click.UsageError("--commit goes with --release or --force-push")
    if scheme == "proposal":
        name = repo.path_from_top(name)
    elif scheme == "command":
        name = _spelled_command(repo, name)
    return RequestedSubject(scheme, name, commit) if given else None


def _spelled_command(repo: Repository, line: str) -> str:
    from git_agent.guard.approval import typed_here
    from git_agent.guard.shell import words_to_run

    if not line.strip():
        raise click.UsageError("--command is empty")
    return str(typed_here(repo, words_to_run(line)))


def _prompt_for(subject: RequestedSubject | None) -> str:
    """Return the words of a question that was given none. Only a command speaks for itself."""
    if subject is None or subject.scheme != "command":
        raise click.UsageError("give the question's text, or --command")
    command = ShellCommand.parse(subject.name)
    if command is None:
        return "Run this command?"
    place = "" if command.folder == "." else f" in {command.folder}"
    return same_line(f"Run {shlex.join(command.words)}{place}?")
