from collections.abc import Iterator
from functools import partial

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.times import Seconds
from git_agent.queries.waiting import Patience, wait
from git_agent.queries.watch import Ending
from git_agent.render import style
from git_agent.text import one_line


@command("wait")
@click.argument("id")
@click.option("--fetch", is_flag=True, help="Keep fetching while it waits.")
@click.option("--timeout", "seconds", type=Seconds(), help="Give up after so long, as 90 or 2h.")
def main(console: Console, id: str, fetch: bool, seconds: float | None) -> int:
    """Block until a decision, or a waitpoint's, has a verdict.

    It watches this branch, its upstream and the default branch. Exits 0 only for a valid approval,
    1 for any other outcome, and 3 on a timeout.
    """
    patience = Patience(seconds, fetch, partial(console.notice, label="warning"))
    ending = wait(console.repo, id, patience)
    console.answer(ending.as_json, _lines(ending))
    if ending.place != "HEAD" and not console.wants_json:
        console.notice(f"that is on {ending.place}; merge it, or rebase onto it, to go on")
    return ending.exit_code


def _lines(ending: Ending) -> Iterator[str]:
    decision = ending.decision
    if ending.outcome != decision.status:
        yield f"{style.state(ending.outcome)}: {one_line(ending.reason)}"
        return
    line = f"{style.strong(decision.id)} {style.state(decision.status)}"
    line += "".join(f", {style.state(one.kind)}" for one in ending.objections)
    line += f" by {one_line(decision.resolved_by)}" if decision.resolved_by else ""
    is_choice = decision.selected_option not in (None, "approve", "reject", "revise")
    yield f"{line}: {one_line(decision.selected_option or '')}" if is_choice else line
    if decision.rationale:
        yield style.indented(decision.rationale)
