"""`git agent decision`: ask a person, and record the answer."""

from pathlib import Path
from typing import get_args

import click

from git_agent.command import signing
from git_agent.command.declare import group, operation
from git_agent.command.options import id_option, key_option, message_option, writes
from git_agent.command.times import expires_option
from git_agent.decisions import refresh as refreshing
from git_agent.decisions import requests, subjects, verdict_commands
from git_agent.decisions.subjects import Subject
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.records.decision import ACTIONS, DecisionType, Gate
from git_agent.write.draft import Outcome
from git_agent.write.session import Session

_SCHEMES = {
    "proposal": "proposal",
    "merge_into": "merge",
    "release": "release",
    "force_push": "force-push",
    "delete": "delete",
}
_ONE_THING = (
    "give --action with --resource, "
    "or one of --proposal, --merge-into, --release, --force-push and --delete"
)
_commit_option = click.option(
    "--commit",
    metavar="REV",
    help="The code to release or force-push. [default: the tag or branch, else HEAD]",
)


@operation("request")
@click.argument("prompt")
@click.option(
    "--type",
    "kind",
    type=click.Choice(get_args(DecisionType), case_sensitive=False),
    help="The kind of question. [default: follows from the gate]",
)
@click.option(
    "--action", type=click.Choice(ACTIONS, case_sensitive=False), help="What an approval allows."
)
@click.option("--resource", metavar="NAME", help="What it allows that on.")
@click.option("--proposal", metavar="PATH", help="Ask about this file, as it is committed now.")
@click.option("--merge-into", metavar="BRANCH", help="Ask to merge this branch's exact change.")
@click.option("--release", metavar="TAG", help="Ask to put this tag on exactly this code.")
@click.option("--force-push", metavar="REF", help="Ask to replace a protected branch or tag.")
@click.option("--delete", metavar="REF", help="Ask to delete a protected branch or tag.")
@_commit_option
@click.option(
    "--option",
    "options",
    metavar="TEXT",
    multiple=True,
    help="A possible answer; give two or more. [default: approve, reject, revise]",
)
@click.option("--mission", metavar="ID", help="The mission that asks.")
@click.option("--task", metavar="ID", help="The task that asks.")
@click.option("--wait", is_flag=True, help="Also make a waitpoint that the verdict will move.")
@expires_option("When that waitpoint lapses")
@id_option
@writes
def request(
    session: Session,
    prompt: str,
    kind: str | None,
    action: str | None,
    resource: str | None,
    commit: str | None,
    options: tuple[str, ...],
    mission: str | None,
    task: str | None,
    wait: bool,
    expires_at: str | None,
    new_id: str | None,
    **named: str | None,
) -> Outcome:
    """Ask a question about one exact thing."""
    subject = _subject(session, named, commit)
    if bool(subject) == bool(action or resource) or bool(action) != bool(resource):
        raise click.UsageError(_ONE_THING)
    if expires_at and not wait:
        raise click.UsageError("--expires is the waitpoint's, so it needs --wait")
    with session.change() as draft:
        if subject:
            gate = subjects.gate_for(draft, subject)
        else:
            gate = Gate.model_validate({"action": action, "resource_ref": resource})
        asked = requests.Request(
            prompt, kind or subjects.type_for(gate), gate, options, mission, task, new_id
        )
        return requests.commit_request(
            draft, asked, WaitpointOptions(expires_at=expires_at) if wait else None
        )


@operation("refresh")
@click.argument("id")
@_commit_option
@id_option
@writes
def refresh(session: Session, id: str, commit: str | None, new_id: str | None) -> Outcome:
    """Ask again, about the file or the code as it is now.

    An unanswered question keeps its id. After a verdict this makes a new decision, and whoever
    approved the old one is shown only the difference.
    """
    return refreshing.refresh(session, id, commit, new_id)


def _subject(session: Session, named: dict[str, str | None], commit: str | None) -> Subject | None:
    given = [(_SCHEMES[option], name) for option, name in named.items() if name is not None]
    if len(given) > 1:
        raise click.UsageError(_ONE_THING)
    scheme, name = given[0] if given else ("", "")
    if commit and scheme not in ("release", "force-push"):
        raise click.UsageError("--commit goes with --release or --force-push")
    if scheme == "proposal":
        name = session.repo.path_from_top(name)
    return Subject(scheme, name, commit) if given else None


@group("decision")
def decision_group() -> None:
    """Ask a person, and record the answer."""


for subcommand in (
    *(
        request,
        signing.diff,
        verdict_commands.approve,
        verdict_commands.reject,
        verdict_commands.revise,
    ),
    *(verdict_commands.record, verdict_commands.revoke, refresh),
):
    decision_group.add_command(subcommand)


@decision_group.command()
@click.argument("id")
@click.option("--prompt", metavar="TEXT", help="The question, reworded.")
@click.option("--option", "options", metavar="TEXT", multiple=True, help="The new options.")
@writes
def reopen(session: Session, id: str, prompt: str | None, options: tuple[str, ...]) -> Outcome:
    """Ask again, after a request for revision."""
    return requests.reopen(session, id, prompt, options)


@decision_group.command()
@click.argument("id")
@message_option("The reason.")
@writes
def cancel(session: Session, id: str, message: str) -> Outcome:
    """Withdraw a question."""
    return requests.cancel(session, id, message)


@decision_group.command()
@click.argument("id")
@click.option("--by", metavar="ID", required=True, help="The decision that takes its place.")
@message_option("The reason.")
@key_option
@writes
def supersede(session: Session, id: str, by: str, message: str, key_file: Path | None) -> Outcome:
    """Replace a decision with a newer one."""
    return requests.supersede(session, id, by, message, key_file, signing.present)
