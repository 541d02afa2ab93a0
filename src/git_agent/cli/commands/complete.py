import click

from git_agent.cli.completing import candidates
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.text import one_line


@command("complete")
@click.argument("words", nargs=-1, required=True)
def main(console: Console, words: tuple[str, ...]) -> None:
    """What the completion scripts call. The last word is the unfinished one.

    Prints a candidate and its description on each line, or `:file` to ask for a file's name.
    """
    items = candidates(console, click.get_current_context().find_root(), [*words[:-1]], words[-1])
    rows = [
        (one_line(item.value), one_line(item.help or "")) if item.type == "plain" else (":file", "")
        for item in items
    ]
    console.answer(dict(rows), ("\t".join(row).rstrip() for row in rows))
