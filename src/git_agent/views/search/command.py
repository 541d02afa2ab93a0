"""`git agent search`: print the records that hold some words."""

from collections.abc import Iterator
from functools import partial

import click

from git_agent import style
from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console, Output
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.history.project import ProjectView
from git_agent.text import printable
from git_agent.views.search.query import Hit, Match, search


@as_tool(
    "reads",
    "Find words in questions, reasons, answers, comments, notes and handoffs. Do so before asking.",
    words=ToolArgument("text", "Words that must all occur.", required=True, single=True),
    limit=ToolArgument(default=20),
)
@operation("search")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("-n", "--max-count", "limit", type=click.IntRange(1), help="At most so many records.")
def search_command(console: Console, words: tuple[str, ...], limit: int | None) -> None:
    """Find words in questions, reasons, answers, comments, notes and handoffs.

    A record matches if it holds every word, whatever the letter case and accents. This reads the
    board and every branch, as last fetched.
    """
    text = " ".join(words)
    answer_from_cache(console, partial(_search, text, limit), "search", text, limit)


def _search(text: str, limit: int | None, output: Output, project: ProjectView) -> None:
    hits, total = search(project, text, limit)
    found = [hit.as_json() for hit in hits]
    output.answer(found, _lines(hits), paged=True, for_tool=lambda: {"total": total, "hits": found})
    if not output.wants_json and (not hits or total > len(hits)):
        output.notice(f"{len(hits)} of {total} are shown" if hits else "nothing holds those words")


def _lines(hits: list[Hit]) -> Iterator[str]:
    for hit in hits:
        state = f" {style.state(hit.state)}" if hit.state else ""
        place = style.faint(f" (on {style.brief(hit.place)})") if hit.place else ""
        yield f"{style.strong(style.brief(hit.id, 200))}{state}  {style.brief(hit.headline)}{place}"
        for match in hit.matches:
            yield f"    {style.faint(f'{style.brief(match.field)}:')} {_marked(match)}"


def _marked(match: Match) -> str:
    text, done, parts = match.text, 0, []
    for start, end in match.spans:
        found = click.style(printable(text[start:end]), fg="red", bold=True)
        parts += [printable(text[done:start]), found]
        done = end
    return "".join([*parts, printable(text[done:])])
