"""`inbox --watch`: follow the remote, and tell a person once about each new question."""

from collections.abc import Callable, Sequence
from typing import NoReturn

from git_agent.board.remote import fetch_questions
from git_agent.command.console import Console
from git_agent.errors import AgentError
from git_agent.git.tips import REQUEST_REFSPECS, Tip, tips
from git_agent.text import command
from git_agent.views.notify.marks import Item, tell_once
from git_agent.views.notify.notifier import Notifier


def watch(
    console: Console,
    waiting: Callable[[], Sequence[Item]],
    show: Callable[[Item], None],
    seconds: float,
) -> NoReturn:
    """Show and send each new item of `waiting`, until the user interrupts."""
    repo, items = console.repo, waiting()
    notifier = Notifier(repo, lambda text: console.notice(text, "warning"))
    console.notice(f"watching until Ctrl-C; {command('inbox')} also lists the earlier questions")

    def print_it(item: Item) -> bool:
        show(item)
        return True

    seen: tuple[list[Tip], list[str]] | None = None
    told = None
    while True:
        trouble = fetch_questions(repo, *REQUEST_REFSPECS)
        try:
            if (refs := (tips(repo), console.project().board.tips)) != seen:
                items, seen = waiting(), refs
        except AgentError as error:
            trouble = error.cause
        if trouble and not told:
            console.notice(f"{trouble}; still trying", "warning")
        told = trouble
        tell_once(repo, "terminal", items, print_it)
        notifier.tell(items)
        console.sleep(seconds)
