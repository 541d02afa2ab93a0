"""`git agent resolve` and `git agent repair`."""

from collections.abc import Iterator

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.findings import hint_lines
from git_agent.command.options import actor_option
from git_agent.merge.repair import repair
from git_agent.merge.repair_commit import RepairResult
from git_agent.merge.resolve import resolve
from git_agent.text import counted, listed, one_line

dry_run_option = click.option(
    "-n", "--dry-run", "is_dry", is_flag=True, help="Say what would be done, and change nothing."
)


def report(console: Console, result: RepairResult, verb: str, *, is_dry: bool) -> None:
    console.answer(result.as_json, _lines(result, verb, is_dry=is_dry))


def _lines(result: RepairResult, verb: str, *, is_dry: bool) -> Iterator[str]:
    for note in result.notes:
        yield f"{style.strong(one_line(note.id))}: {one_line(note.text)}"
    files = counted(len(result.paths), "file")
    if not result.paths and not result.notes:
        yield f"Nothing to {verb}."
    elif is_dry:
        yield f"This would change {files}. Nothing was written."
        return
    elif result.commit:
        yield f"Committed {style.commit(result.commit)}."
    else:
        yield f"Staged {files}."
    if result.conflicts:
        yield from hint_lines([f"settle and git add the code: {listed(result.conflicts)}"])
    if result.next_command:
        yield from hint_lines([f"go on with: {result.next_command}"])


@operation("resolve")
@dry_run_option
@actor_option
def resolve_command(console: Console, is_dry: bool, actor: str | None) -> None:
    """Settle records that two branches changed.

    While a merge, rebase, cherry-pick or am is stopped, it stages the settled records and leaves
    the code to you. Afterwards, it commits any step that the merge left due, such as closing a
    decision whose votes were cast in parallel.
    """
    report(console, resolve(console.session(actor), is_dry=is_dry), "resolve", is_dry=is_dry)


@operation("repair")
@dry_run_option
@actor_option
def repair_command(console: Console, is_dry: bool, actor: str | None) -> None:
    """Return illegally changed files to their last legal content.

    It makes one commit and rewrites no history. The code, valid votes and later legal steps stay.
    """
    report(console, repair(console.session(actor), is_dry=is_dry), "repair", is_dry=is_dry)
