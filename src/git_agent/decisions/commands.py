"""`git agent decision`: ask a person, and record the answer."""

from pathlib import Path
from typing import Any, get_args

import click

from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, group
from git_agent.command.options import id_option, key_option, message_option
from git_agent.command.signing import presenter
from git_agent.command.times import expires_option
from git_agent.command.writes import writes
from git_agent.decisions import refresh as refreshing
from git_agent.decisions import requests, subjects, verdict_commands
from git_agent.decisions.subjects import RequestedSubject
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.history import ids
from git_agent.records.decision import ACTIONS, Decision, DecisionType, Gate
from git_agent.rules.tally import Tally
from git_agent.write.draft import Outcome
from git_agent.write.gate_preview import GatePreviewBuilder
from git_agent.write.session import Session
from git_agent.write.sheet import preview_lines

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


@group("decision")
def decision_group() -> None:
    """Ask a person, and record the answer."""


@as_tool(
    "writes",
    """Ask a person about one exact thing, and commit the question.

    Give `action` with `resource`, or one of `proposal`, `merge_into`, `release`, `force_push` and
    `delete`.
    """,
    kind="type",
    task_id="task",
    new_id="id",
    expires_at=ToolArgument("expires_in", "Seconds until the waitpoint lapses.", implies="wait"),
)
@decision_group.command()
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
@click.option("--task", "task_id", metavar="ID", help="The task that asks.")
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
    wait: bool,
    expires_at: str | None,
    new_id: str | None,
    **fields: Any,
) -> Outcome:
    """Ask a question about one exact thing."""
    subject = _subject(session, {option: fields.pop(option) for option in _SCHEMES}, commit)
    if bool(subject) == bool(action or resource) or bool(action) != bool(resource):
        raise click.UsageError(_ONE_THING)
    if expires_at and not wait:
        raise click.UsageError("--expires is the waitpoint's, so it needs --wait")
    with session.change() as draft:
        if subject:
            gate = subjects.gate_for(draft, subject)
        else:
            gate = Gate.model_validate({"action": action, "resource_ref": resource})
        # An option that is named after a field of the decision needs no code here.
        asked = requests.Request(
            prompt, kind or subjects.type_for(gate), gate, options, mission, new_id, fields
        )
        return requests.commit_request(
            draft, asked, WaitpointOptions(expires_at=expires_at) if wait else None
        )


@decision_group.command()
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="The branch that asks. [default: HEAD]")
@click.option("--for", "reader", metavar="NAME", help="Only what this approver has not approved.")
def diff(console: Console, id: str, revision: str | None, reader: str | None) -> None:
    """Show a question and its diff as an approver will see them."""
    project = console.project()
    snapshot = console.read(project, revision).legal
    authority = project.auditor.authority_over(project.tip(revision))
    tally = Tally(ids.find(console.repo, snapshot, Decision, id), snapshot, authority.policy)
    preview = GatePreviewBuilder(console.repo, tally, reader, authority.trunk).preview()
    data = {"question": tally.question.as_json(), **preview.as_json()}
    console.answer(data, preview_lines(tally.question, preview), paged=True)


for verdict_command in verdict_commands.COMMANDS:
    decision_group.add_command(verdict_command)


@decision_group.command()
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


def _subject(
    session: Session, named: dict[str, str | None], commit: str | None
) -> RequestedSubject | None:
    """Return the file or the ref that the options ask about, if they name one."""
    given = [(_SCHEMES[option], name) for option, name in named.items() if name is not None]
    if len(given) > 1:
        raise click.UsageError(_ONE_THING)
    scheme, name = given[0] if given else ("", "")
    if commit and scheme not in ("release", "force-push"):
        raise click.UsageError("--commit goes with --release or --force-push")
    if scheme == "proposal":
        name = session.repo.path_from_top(name)
    return RequestedSubject(scheme, name, commit) if given else None


@as_tool("writes")
@decision_group.command()
@click.argument("id")
@click.option("--prompt", metavar="TEXT", help="The question, reworded.")
@click.option("--option", "options", metavar="TEXT", multiple=True, help="The new options.")
@writes
def reopen(session: Session, id: str, prompt: str | None, options: tuple[str, ...]) -> Outcome:
    """Ask again, after a request for revision."""
    return requests.reopen(session, id, prompt, options)


@as_tool("writes", "Withdraw a question that has no verdict.", message="reason")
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
def supersede(
    session: Session, console: Console, id: str, by: str, message: str, key_file: Path | None
) -> Outcome:
    """Replace a decision with a newer one."""
    return requests.supersede(session, id, by, message, key_file, presenter(console))
