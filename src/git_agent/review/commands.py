"""`git agent review`: judge a change, and write the result in the chosen format."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from git_agent.board.board import Board
from git_agent.board.remote import fetch_only_the_board
from git_agent.command import terminal
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.findings import error_lines
from git_agent.errors import CannotRun
from git_agent.forge.connect import connect
from git_agent.forge.location import locate
from git_agent.git.transfer import Unreachable
from git_agent.names import BOARD
from git_agent.review import ci_formats, markdown_summary, text, wording
from git_agent.review.merge_request import merge_request
from git_agent.review.review import Review, review
from git_agent.text import one_line

if TYPE_CHECKING:
    from git_agent.review.post_to_forge import Posted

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
@click.option("--post", is_flag=True, help="Set a commit status, and keep one comment up to date.")
@click.option(
    "--request",
    "number",
    metavar="NUMBER",
    type=click.IntRange(min=1),
    help="With --post, fetch and judge this pull request.",
)
@click.option("--all-requests", is_flag=True, help="With --post, every open pull request.")
def review_command(
    console: Console,
    revisions: str,
    form: str,
    into: str | None,
    default_branch: str | None,
    output: Path | None,
    summary: Path | None,
    post: bool,
    number: int | None,
    all_requests: bool,
) -> int:
    """Judge a change as the push hook would judge its merge.

    BASE is the default branch unless given. Exits 1 on an error, in every format; warnings and
    notices never fail it. --post exits 3 if the forge did not take the verdict.
    With --all-requests it exits 0 once every verdict is posted.
    """
    if console.wants_json and form != "text" and not output:
        raise click.UsageError(f"--json and --format {form} both print; give -o FILE too")
    if (number or all_requests) and not post:
        raise click.UsageError("--request and --all-requests need --post")
    if sum(map(bool, (revisions or into, number, all_requests))) > 1:
        raise click.UsageError("give one of BASE..HEAD or --into, --request, and --all-requests")
    if all_requests and (form != "text" or output or summary):
        raise click.UsageError("--all-requests prints a line for each request, in no other format")

    def show(result: Review, **more: object) -> int:
        for file, written in ((output, form), (summary, "markdown")):
            if file:
                with file.open("w", encoding="utf-8") as stream:
                    terminal.write(_RENDERERS[written](result), stream, colour=False)
        lines = _RENDERERS["text" if output else form](result)
        console.answer(lambda: result.as_json() | more, lines)
        return 0 if result.is_ok else 1

    if not post:
        _learn_the_votes(console)
        return show(review(merge_request(console.repo, revisions, into, default_branch)))

    from git_agent.review import post_to_forge  # It imports the HTTP library.

    repo = console.repo
    forge = connect(locate(repo), post_to_forge.PATIENCE_SECONDS)
    if number or all_requests:
        changes = post_to_forge.of_requests(
            [forge.request(number)] if number else forge.open_requests()
        )
    else:
        typed = merge_request(repo, revisions, into, default_branch)
        changes = post_to_forge.of_a_commit(repo, forge, typed.target, typed.head)
    post_to_forge.post(repo, forge, changes, default_branch)
    posted, code = [one.as_json() for one in changes], 0
    if all_requests:
        console.answer({"posted": posted}, map(_line, changes) if changes else ["None is open."])
    elif changes[0].review:
        code = show(changes[0].review, posted=posted)
    else:
        raise changes[0].no_verdict or CannotRun("there is no verdict")
    for one in changes:
        for notice in one.notices:
            console.notice(wording.for_a_log(f"{one.label}: {notice}"))
        if one.failure and not console.wants_json:
            console.say(*map(wording.for_a_log, error_lines(one.failure)))
    return CannotRun.exit_code if any(one.failure for one in changes) else code


def _line(change: "Posted") -> str:
    said = change.no_verdict.cause if change.no_verdict else change.status.description
    posted = " (not posted)" if change.failure else ""
    return wording.for_a_log(one_line(f"{change.label} into {change.target}: {said}{posted}"))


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
            cause = f"the review needs the votes on {BOARD}, and cannot fetch them: {failure.cause}"
            raise CannotRun(
                cause, f"let the job run git fetch {board.remote}, or check out all branches"
            ) from None
