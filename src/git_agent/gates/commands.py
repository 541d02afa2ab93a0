"""`git agent gate`: ask whether something is approved, before doing it."""

from collections.abc import Iterator
from datetime import UTC, datetime

import click

from git_agent import style
from git_agent.board.remote import fetch_for_a_gate
from git_agent.command.console import Console
from git_agent.command.declare import group
from git_agent.command.findings import hint_lines
from git_agent.command.options import actor_option
from git_agent.errors import CannotRun, Refused
from git_agent.gates.check import GateChecker
from git_agent.gates.consume import Ask, Consumption, consume
from git_agent.gates.run_command import run
from git_agent.git.transfer import Unreachable
from git_agent.records.decision import ACTIONS, Gate
from git_agent.text import command, one_line


@group("gate")
def gate_group() -> None:
    """Ask whether something is approved, before doing it."""


@gate_group.command()
@click.option("--action", type=click.Choice(ACTIONS, case_sensitive=False), help="What you do.")
@click.option("--resource", metavar="NAME", help="What you do it on.")
@click.option("--release", metavar="TAG", help="This tag and its code, or HEAD's if it is new.")
@click.option("--proposal", metavar="PATH", help="This file, as it is now.")
@click.option("--option", metavar="TEXT", help="The option that you carry out, if it was a choice.")
@click.option("--consume", "uses_up", is_flag=True, help="Use up an approval given with --once.")
@click.option("--offline", "is_offline", is_flag=True, help="Go by what was last fetched.")
@actor_option
def check(
    console: Console,
    action: str | None,
    resource: str | None,
    release: str | None,
    proposal: str | None,
    option: str | None,
    uses_up: bool,
    is_offline: bool,
    actor: str | None,
) -> None:
    """Exit with 0 only if a signed approval opens this gate now.

    It first fetches the default branch and the board, and exits with 3 if it cannot.
    """
    if sum(map(bool, (action, release, proposal))) != 1 or bool(action) != bool(resource):
        raise click.UsageError("give --action with --resource, or --release, or --proposal")
    if uses_up and is_offline:
        raise click.UsageError("--offline cannot consume, since other clones must learn of the use")
    ask: Ask
    if proposal:
        path = console.repo.path_from_top(proposal) if console.repo.work_tree else proposal
        ask, subject = lambda checker: checker.proposal(path), ["--proposal", proposal]
    elif release:
        tag = release.removeprefix("refs/tags/")
        ask, subject = lambda checker: checker.release(tag), ["--release", tag]
    else:
        gate = Gate.model_validate({"action": action, "resource_ref": resource})
        ask = lambda checker: checker.read(gate)  # noqa: E731
        subject = ["--action", gate.action, "--resource", gate.resource_ref]

    if not is_offline:
        _learn_the_votes(console)
    if uses_up:
        result = consume(console.session(actor), ask, option)
    else:
        project = console.project()
        result = Consumption(
            ask(GateChecker(project.auditor, project.tip(), datetime.now(UTC), option))
        )
    answer, request = result.answer, command("ask", "QUESTION", *subject)
    on_board = {"board_commit": result.board_commit} if result.board_commit else {}
    console.answer(answer.as_json() | {"commit": result.commit} | on_board, _lines(result, request))
    if answer.decision is None:
        raise click.exceptions.Exit(Refused.exit_code)


gate_group.add_command(run)


def _learn_the_votes(console: Console) -> None:
    console.repo.require_history()
    try:
        fetch_for_a_gate(console.repo)
    except Unreachable as failure:
        cause = f"an approval may have been revoked or used since the last fetch: {failure.cause}"
        raise CannotRun(
            cause, *failure.hints, "or go by what was last fetched: --offline"
        ) from None


def _lines(result: Consumption, request: str) -> Iterator[str]:
    answer, commit, board_commit = result
    gate = one_line(f"{answer.gate.action} {answer.gate.resource_ref}")
    if answer.decision is None:
        yield f"{click.style('shut', fg='red')}: {gate}"
        yield from (f"  {one_line(reason)}" for reason in answer.reasons)
        yield from hint_lines(answer.fixes or [request])
        return
    yield f"{click.style('open', fg='green')}: {gate}"
    yield f"  {answer.decision.id} is approved by {one_line(', '.join(answer.approvers))}"
    if board_commit:
        yield f"  {style.commit(board_commit)} on the board uses it up"
    elif commit:
        yield f"  {style.commit(commit)} uses it up"
    elif answer.is_for_one_use:
        yield "  it is for one use, which --consume records"
