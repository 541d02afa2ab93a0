"""Completion of commands, options and record ids in the shell."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from click.shell_completion import CompletionItem, ShellComplete

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import AgentError
from git_agent.records import layout
from git_agent.records.kinds import KINDS
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.text import one_line

# Parameters that take a record, by metavar or name. `id` and `by` take their group's own kind.
_KINDS_OF = {
    "M": ["mission"],
    "M/MS": ["milestone"],
    "M[/MS]": ["mission", "milestone"],
    "[ID] [RANGE]": list(KINDS),
    **{kind: [kind] for kind in KINDS},
}


class _Ids(click.types.StringParamType):
    """Text that completes to the ids of some kinds of record."""

    def __init__(self, console: Console, kinds: Sequence[str]) -> None:
        self._console, self._kinds = console, kinds

    def shell_complete(
        self, context: click.Context, parameter: click.Parameter, typed: str
    ) -> list[CompletionItem[str]]:
        try:
            snapshot = self._console.repo.snapshot(self._console.repo.head())
            ids = [id for kind in self._kinds for id in _ids(snapshot, kind)]
        except AgentError:  # outside a repository there are none, and no place to say so
            return []
        return [CompletionItem(id) for id in ids if id.lower().startswith(typed.lower())]


def candidates(
    console: Console, context: click.Context, words: list[str], typed: str
) -> list[CompletionItem[str]]:
    """Return what may come next. An item of type `file` or `dir` leaves that to the shell."""
    command = root = context.command
    for word in words:
        if isinstance(command, click.Group):
            command = command.get_command(context, word) or command
    for parameter in command.params:
        if parameter.type is click.STRING and (kinds := _kinds(parameter, words)):
            parameter.type = _Ids(console, kinds)
    settings = {"help_option_names": context.help_option_names}
    return ShellComplete(root, settings, "git agent", "").get_completions(words, typed)


def _kinds(parameter: click.Parameter, words: Sequence[str]) -> Sequence[str]:
    name = (parameter.name or "").removesuffix("_id")
    if parameter.metavar in _KINDS_OF:
        return _KINDS_OF[parameter.metavar]
    if name not in ("id", "by"):
        return _KINDS_OF.get(name, ())
    return [word for word in words[:1] if word in KINDS] or list(KINDS)


def _ids(snapshot: Snapshot, kind: str) -> Iterator[str]:
    if not KINDS[kind].has_own_file:
        return (qualified(one.id, id) for one in snapshot.all(Mission) for id in one.by_id)
    return (
        place.id for path in snapshot.paths(KINDS[kind].model) if (place := layout.place_of(path))
    )


@operation("complete")
@click.argument("words", nargs=-1, required=True)
def complete_command(console: Console, words: tuple[str, ...]) -> None:
    """What the completion scripts call. The last word is the unfinished one.

    Prints a candidate and its description on each line, or `:file` to ask for a file's name.
    """
    items = candidates(console, click.get_current_context().find_root(), [*words[:-1]], words[-1])
    rows = [
        (one_line(item.value), one_line(item.help or "")) if item.type == "plain" else (":file", "")
        for item in items
    ]
    console.answer(dict(rows), ("\t".join(row).rstrip() for row in rows))


_SCRIPTS = Path(__file__).parent / "shells"


@operation("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion_command(console: Console, shell: str) -> None:
    """Print the script that completes commands and ids in a shell.

    \b
    In ~/.bashrc:                eval "$(git agent completion bash)"
    In ~/.zshrc, after compinit: eval "$(git agent completion zsh)"
    In fish's config.fish:       git agent completion fish | source
    """
    script = (_SCRIPTS / f"git-agent.{shell}").read_text()
    console.answer({"shell": shell, "script": script}, script.splitlines())
