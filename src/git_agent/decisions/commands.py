"""`git agent decision`: ask a person, and record the answer."""

from pathlib import Path
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, group
from git_agent.command.options import id_option, key_option, message_option
from git_agent.command.presenter import presenter
from git_agent.command.writes import writes
from git_agent.decisions import requests
from git_agent.decisions.request_options import (
    ONE_THING,
    commit_option,
    request_options,
    wording_from,
)
from git_agent.history import ids
from git_agent.records.decision import Decision
from git_agent.rules.tally import Tally
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


@group("decision")
def decision_group() -> None:
    """Ask a person, and record the answer."""


@as_tool(
    "writes",
    """Ask a person about one exact thing, and commit the question.

    Give `action` with `resource`, or one of `proposal`, `merge_into`, `release`, `force_push`,
    `delete` and `command`. This publishes nothing and does not wait, so prefer `ask`.
    """,
    kind="type",
    task_id="task",
    new_id="id",
    expires_at=ToolArgument("expires_in", "Seconds until the waitpoint lapses.", implies="wait"),
)
@decision_group.command()
@click.argument("prompt")
@request_options
@writes
def request(session: Session, prompt: str, **options: Any) -> Outcome:
    """Ask a question about one exact thing."""
    wording = wording_from(session.repo, prompt, options)
    if wording.about is None:
        raise click.UsageError(ONE_THING)
    with session.change() as draft:
        return requests.commit_request(draft, wording.request(draft), wording.wait)


@decision_group.command()
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="The branch that asks. [default: HEAD]")
@click.option("--for", "reader", metavar="NAME", help="Only what this approver has not approved.")
def diff(console: Console, id: str, revision: str | None, reader: str | None) -> None:
    """Show a question and its diff as an approver will see them."""
    from git_agent.decisions import copies, locating
    from git_agent.write.gate_preview import GatePreviewBuilder
    from git_agent.write.sheet import preview_lines

    project = console.project()
    snapshot, tip = console.read(project, revision).legal, project.tip(revision)
    authority, shown = project.auditor.authority_over(tip), None
    if found := None if revision else locating.locate_if_elsewhere(project, snapshot, id):
        tally = found.tally
        shown = copies.commit_to_show(console.repo, found)
    else:
        decision = ids.find(console.repo, snapshot, Decision, id)
        tally = Tally(decision, project.counted(snapshot, authority), authority.policy)
    preview = GatePreviewBuilder(console.repo, tally, reader, authority.trunk, shown).preview()
    data = {"question": tally.question.as_json(), **preview.as_json()}
    thread = project.board.thread(tally.decision, tally.policy.project)
    console.answer(data, preview_lines(tally.question, preview, thread), paged=True)


decision_group.add_from(
    "decisions.verdict_commands", "approve", "reject", "revise", "record", "revoke"
)
decision_group.add_from("decisions.words_commands", "answer", "comment")


@as_tool("writes", "Ask a stale question again, about the code as it is now.")
@decision_group.command("refresh")
@click.argument("id")
@commit_option
@id_option
@writes
def refresh_command(session: Session, id: str, commit: str | None, new_id: str | None) -> Outcome:
    """Ask again, about the file or the code as it is now.

    An unanswered question keeps its id. After a verdict this makes a new decision, and whoever
    approved the old one is shown only the difference.
    """
    from git_agent.decisions import refresh

    return refresh.refresh(session, id, commit, new_id)


@as_tool("writes")
@decision_group.command()
@click.argument("id")
@click.option("--prompt", metavar="TEXT", help="The question, reworded.")
@click.option("--option", "options", metavar="TEXT", multiple=True, help="The new options.")
@writes
def reopen(session: Session, id: str, prompt: str | None, options: tuple[str, ...]) -> Outcome:
    """Ask again, after a request for revision, about the file or the code as it is now."""
    from git_agent.decisions import refresh

    return refresh.reopen(session, id, prompt, options)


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
