"""`git agent import`: bring in another tool's records, or ADRs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.options import actor_option, sign_with_option
from git_agent.command.presenter import presenter
from git_agent.importer.run import ApprovalOptions, import_folder, preview
from git_agent.importer.summary import FileRow, RecordRow, Summary
from git_agent.text import counted, listed, one_line
from git_agent.write.draft import Outcome

_NAMES_SHOWN = 3


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary.converted:
        yield style.strong("Converted")
        yield from _records(summary.converted)
    if summary.present:
        yield style.strong("Here already") + f": {counted(len(summary.present), 'record')}"
        yield from _records([row for row in summary.present if row.notes])
    if summary.kept:
        yield style.strong("Kept as it is")
        for reason, paths in _by_reason(summary.kept).items():
            yield from (f"  {_some(paths)}", f"      {one_line(reason)}")
    if summary.left:
        yield style.strong("Not imported")
        for reason, paths in _by_reason(summary.left).items():
            yield from (f"  {one_line(path)}" for path in paths)
            yield f"      {one_line(reason)}"
    for path, ids in summary.missing.items():
        if ids:
            rows_left = f"{counted(len(ids), 'row')} with no file, and so no record"
            yield f"{one_line(path)} has {rows_left}: {_some(ids)}"


def _records(rows: Sequence[RecordRow]) -> Iterator[str]:
    cells = [(row.id, style.state(row.status), style.faint(one_line(row.path))) for row in rows]
    for row, line in zip(rows, style.columns(cells, "  "), strict=True):
        yield line
        yield from (f"      {one_line(note)}" for note in row.notes)


def _by_reason(rows: Sequence[FileRow]) -> dict[str, list[str]]:
    """Group the paths by their reason, and by the folder that keeps them."""
    groups: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        path = row.at or ""
        folder = "/".join(path.split("/")[: 3 if "/originals/" in path else 2])
        groups[row.reason + (f" (in {folder})" if folder else "")].append(row.path)
    return groups


def _some(names: Sequence[str]) -> str:
    return listed([style.brief(name, 80) for name in names], _NAMES_SHOWN)


@operation("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", "-n", is_flag=True, help="Say what would happen, and write nothing.")
@sign_with_option
@click.option("--request", is_flag=True, help="Ask an approver for this import.")
@click.option("--id", "new_id", metavar="ID", help="The id of the decision that allows it.")
@actor_option
def import_command(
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
    session = console.session(actor)
    if dry_run:
        summary, outcome = preview(session, path)
    else:
        summary, outcome = import_folder(
            session, path, ApprovalOptions(presenter(console), key_file, request, new_id)
        )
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
