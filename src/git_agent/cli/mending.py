"""The options and the output that `resolve` and `repair` share."""

from collections.abc import Iterator

import click

from git_agent.actions.mending import Mending
from git_agent.cli.console import Console
from git_agent.render import style
from git_agent.render.findings import hint_lines
from git_agent.text import counted, listed, one_line

dry_run_option = click.option(
    "-n", "--dry-run", "is_dry", is_flag=True, help="Say what would be done, and change nothing."
)


def report(console: Console, mending: Mending, verb: str, *, is_dry: bool) -> None:
    console.answer(mending.as_json, _lines(mending, verb, is_dry=is_dry))


def _lines(mending: Mending, verb: str, *, is_dry: bool) -> Iterator[str]:
    for note in mending.notes:
        yield f"{style.strong(one_line(note.id))}: {one_line(note.text)}"
    files = counted(len(mending.paths), "file")
    if not mending.paths and not mending.notes:
        yield f"Nothing to {verb}."
    elif is_dry:
        yield f"This would change {files}. Nothing was written."
        return
    elif mending.commit:
        yield f"Committed {style.commit(mending.commit)}."
    else:
        yield f"Staged {files}."
    if mending.conflicts:
        yield from hint_lines([f"settle and git add the code: {listed(mending.conflicts)}"])
    if mending.next_command:
        yield from hint_lines([f"go on with: {mending.next_command}"])
