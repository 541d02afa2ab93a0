"""`git agent review`: judge a change, and write the result in the chosen format."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from git_agent.board.board import Board
from git_agent.board.remote import fetch_only_the_board
from git_agent.command import terminal
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import CannotRun
from git_agent.git.transfer import Unreachable
from git_agent.review import ci_formats, markdown_summary, text
from git_agent.review.merge_request import merge_request
from git_agent.review.review import Review, review

_RENDERERS: dict[str, Callable[[Review], Iterable[str]]] = {
    "text": text.render,
    "github": ci_formats.github,
    "sarif": ci_formats.sarif,
    "gitlab": ci_formats.gitlab,
    "rdjson": ci_formats.rdjson,
    "markdown": markdown_summary.render,
}
_FILE = click.Path(dir_okay=False, path_type=Path)


@operation("review")
@click.argument("revisions", metavar="[BASE..HEAD]", default="")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_RENDERERS)),
    default="text",
    show_default=True,
    help="Who reads the result.",
)
@click.option("--into", metavar="BRANCH", help="The branch to merge into. [default: from BASE]")
@click.option("--default-branch", metavar="BRANCH", help="The branch whose policy governs.")
@click.option("-o", "--output", type=_FILE, help="Write the format to a file, and print text.")
@click.option("--summary", type=_FILE, help="Also write the Markdown summary to a file.")
def review_command(
    console: Console,
    revisions: str,
    form: str,
    into: str | None,
    default_branch: str | None,
    output: Path | None,
    summary: Path | None,
) -> int:
    """Judge a change as the push hook would judge its merge.

    BASE is the default branch unless given. Exits 1 on an error, in every format; warnings and
    notices never fail it.
    """
    if console.wants_json and form != "text" and not output:
        raise click.UsageError(f"--json and --format {form} both print; give -o FILE too")
    _learn_the_votes(console)
    result = review(merge_request(console.repo, revisions, into, default_branch))
    for file, written in ((output, form), (summary, "markdown")):
        if file:
            with file.open("w", encoding="utf-8") as stream:
                terminal.write(_RENDERERS[written](result), stream, colour=False)
    console.answer(result.as_json, _RENDERERS["text" if output else form](result))
    return 0 if result.is_ok else 1


def _learn_the_votes(console: Console) -> None:
    """Fetch the board. A job with no credentials goes by the one that its checkout fetched."""
    board = Board(console.repo)
    try:
        fetch_only_the_board(board)
    except Unreachable as failure:
        refspecs = console.repo.settings(f"remote.{board.remote}.fetch")
        if board.remote_tip:
            console.say(f"note: {board.remote} cannot be reached, so the board is as last fetched")
        elif not any("refs/heads/*" in one for one in refspecs):
            cause = f"this clone would not have the board, and its noes bind: {failure.cause}"
            raise CannotRun(cause, "check out with all branches, or let the job fetch") from None
