"""Declaring a command that makes a commit, and reporting what it did."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from typing import Any

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import Callback
from git_agent.command.options import actor_option
from git_agent.hooks.status import lapsed
from git_agent.write.draft import Outcome

_STEPS_SHOWN = 20


def writes(action: Callable[..., Outcome]) -> Callback:
    """Add --as, call `action` with a session, and report the outcome that it returns.

    An action that has a parameter named `console` is given the console as well.
    """

    @actor_option
    @wraps(action)
    def run(console: Console, actor: str | None, **options: Any) -> None:
        if "console" in inspect.signature(action).parameters:
            options["console"] = console
        report(console, action(console.session(actor), **options))

    return run


def report(console: Console, outcome: Outcome) -> None:
    """Answer with the commit, its steps and its notices."""
    outcome = replace(outcome, notices=[*outcome.notices, *_hook_notices(console)])
    console.answer(outcome.as_json, outcome_lines(outcome))
    for notice in () if console.wants_json else outcome.notices:
        console.notice(notice)
    if outcome.commit:
        console.committed(outcome.commit)


def _hook_notices(console: Console) -> Iterator[str]:
    """Warn of a hook that no longer runs, since a tool such as husky displaces ours silently."""
    for hook in lapsed(console.repo)[:1]:
        cause = f"the {hook.name} hook no longer runs ({hook.problem})"
        yield f"{cause}; to run it beside your other hooks: git agent hooks install"


def outcome_lines(outcome: Outcome) -> Iterator[str]:
    if outcome.commit is None:
        yield "Nothing to change."
        return
    commit = style.commit(outcome.commit)
    steps = [step for step in outcome.steps if not step.is_edit]
    if not steps:
        yield f"{commit} {outcome.subject}"
    for step in steps[:_STEPS_SHOWN]:
        target = "answered" if step.id in outcome.answered else step.target
        yield f"{commit} {style.step(step.id, step.source, target, step.actor)}"
    if len(steps) > _STEPS_SHOWN:
        yield f"{commit} and {len(steps) - _STEPS_SHOWN} more steps"
