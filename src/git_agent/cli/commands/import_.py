from collections.abc import Iterator
from pathlib import Path

import click

from git_agent.actions.draft import Outcome
from git_agent.actions.imports.run import Consent, preview, take_in
from git_agent.actions.imports.summary import Summary
from git_agent.actions.session import Session
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.presenting import present, sign_with_option
from git_agent.cli.writing import actor_option
from git_agent.render import style
from git_agent.render.imports import summary_lines


@command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", "-n", is_flag=True, help="Say what would happen, and write nothing.")
@sign_with_option
@click.option("--request", is_flag=True, help="Ask an approver for this import.")
@click.option("--id", "new_id", metavar="ID", help="The id of the decision that allows it.")
@actor_option
def main(
    console: Console,
    path: Path,
    dry_run: bool,
    key_file: Path | None,
    request: bool,
    new_id: str | None,
    actor: str | None,
) -> None:
    """Take in an existing .agent folder, or a folder of ADRs.

    It makes one commit, keeps every original, and adds only what is new when it is run again.
    Imported verdicts are history: they open no gate.
    """
    if key_file and request:
        raise click.UsageError("give --sign-with or --request, not both")
    session = Session(console.repo, actor)
    if dry_run:
        summary, outcome = preview(session, path)
    else:
        summary, outcome = take_in(session, path, Consent(present, key_file, request, new_id))
    is_done = outcome.commit is not None and outcome.id is None
    data = outcome.as_json() | {"imported": is_done} | summary.as_json()
    console.answer(data, _lines(summary, outcome, is_done=is_done))
    for notice in () if console.wants_json else outcome.notices:
        console.notice(notice)


def _lines(summary: Summary, outcome: Outcome, *, is_done: bool) -> Iterator[str]:
    yield from summary_lines(summary)
    if summary.digest is None:
        yield "Nothing to change."
    elif not is_done:
        yield f"Would take in {summary.totals}, as import:{summary.digest}"
    if outcome.commit:
        yield f"{style.commit(outcome.commit)} {outcome.subject}"
