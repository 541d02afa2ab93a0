"""What may come next on a command line, for a shell to offer."""

from collections.abc import Iterator, Sequence

import click
from click.shell_completion import CompletionItem, ShellComplete

from git_agent.cli.console import Console
from git_agent.errors import AgentError
from git_agent.records import layout
from git_agent.records.kinds import KINDS
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot

# Parameters that take a record, by metavar or name. `id` and `by` take their group's own kind.
_KINDS_OF = {
    "M": ["mission"],
    "M/MS": ["milestone"],
    "M[/MS]": ["mission", "milestone"],
    "[ID] [RANGE]": list(KINDS),
    **{kind: [kind] for kind in KINDS},
}


class _Ids(click.types.StringParamType):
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
    """An item of the type `file` or `dir` leaves the choice to the shell."""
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
    if KINDS[kind] is Milestone:
        return (qualified(one.id, id) for one in snapshot.all(Mission) for id in one.by_id)
    return (place.id for path in snapshot.paths(KINDS[kind]) if (place := layout.place_of(path)))
