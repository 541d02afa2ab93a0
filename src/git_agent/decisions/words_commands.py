"""`decision answer` and `decision comment`: reply to a question in words."""

from pathlib import Path

import click

from git_agent.board.remote import fetch_questions
from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation, person_only
from git_agent.command.options import actor_option, key_option
from git_agent.command.presenter import presenter
from git_agent.command.writes import report
from git_agent.decisions import comments, locating
from git_agent.decisions.verdicts import Answer
from git_agent.decisions.vote_commands import answer_all


@operation("answer")
@click.argument("id")
@click.argument("text")
@key_option
@actor_option
@person_only
def answer(console: Console, id: str, text: str, key_file: Path | None, actor: str | None) -> None:
    """Close a question with a reply in your own words.

    It is signed and published as `approve` does, from any branch. It opens no gate and lifts no
    rejection, whatever the question asks for.
    """
    said = Answer("answer", rationale=text)
    (outcome,) = answer_all(console, actor, [id], said, key_file, presenter(console))
    if console.wants_json:
        report(console, outcome)


@as_tool(
    "publishes",
    "Comment on a question, or reply to a comment. The question stays open, so then wait again.",
)
@operation("comment")
@click.argument("id")
@click.argument("text")
@click.option("--on", metavar="PATH:LINE", help="The file or line that it is about.")
@actor_option
def comment(console: Console, id: str, text: str, on: str | None, actor: str | None) -> None:
    """Say something about a question, and leave it open.

    The comment goes on the board, unsigned. Whoever waits for the question gets it once.
    """
    fetch_questions(console.repo)  # If the remote is down, publishing says so.
    found = locating.locate(console.project(), id)
    report(console, comments.post(console.repo, found, console.session(actor).actor, text, on))
