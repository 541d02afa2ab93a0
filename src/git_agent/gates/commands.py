"""`git agent gate`: ask whether something is approved, before doing it."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import group
from git_agent.command.findings import hint_lines
from git_agent.command.options import actor_option
from git_agent.errors import Refused
from git_agent.gates.check import GateAnswer, GateChecker
from git_agent.records.decision import ACTIONS, Gate
from git_agent.text import command, one_line
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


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
@actor_option
def check(
    console: Console,
    action: str | None,
    resource: str | None,
    release: str | None,
    proposal: str | None,
    option: str | None,
    uses_up: bool,
    actor: str | None,
) -> None:
    """Exit with 0 only if a signed approval opens this gate now."""
    if sum(map(bool, (action, release, proposal))) != 1 or bool(action) != bool(resource):
        raise click.UsageError("give --action with --resource, or --release, or --proposal")
    ask: Ask
    if proposal:
        path = console.repo.path_from_top(proposal) if console.repo.work_tree else proposal
        ask, subject = lambda keeper: keeper.proposal(path), ["--proposal", proposal]
    elif release:
        tag = release.removeprefix("refs/tags/")
        ask, subject = lambda keeper: keeper.release(tag), ["--release", tag]
    else:
        gate = Gate.model_validate({"action": action, "resource_ref": resource})
        ask = lambda keeper: keeper.read(gate)  # noqa: E731
        subject = ["--action", gate.action, "--resource", gate.resource_ref]

    if uses_up:
        reading, outcome = consume(console.session(actor), ask, option)
        commit = outcome.commit
    else:
        project = console.project()
        keeper = GateChecker(project.auditor, project.tip(), datetime.now(UTC), option)
        reading, commit = ask(keeper), None
    request = command("decision", "request", "QUESTION", *subject)
    console.answer(reading.as_json() | {"commit": commit}, _lines(reading, commit, request))
    if reading.decision is None:
        raise click.exceptions.Exit(Refused.exit_code)


def _lines(reading: GateAnswer, commit: str | None, request: str) -> Iterator[str]:
    gate = one_line(f"{reading.gate.action} {reading.gate.resource_ref}")
    if reading.decision is None:
        yield f"{click.style('shut', fg='red')}: {gate}"
        yield from (f"  {one_line(reason)}" for reason in reading.reasons)
        yield from hint_lines(reading.fixes or [request])
        return
    yield f"{click.style('open', fg='green')}: {gate}"
    yield f"  {reading.decision.id} is approved by {one_line(', '.join(reading.approvers))}"
    if commit:
        yield f"  {style.commit(commit)} uses it up; push that, so that other clones know"
    elif reading.is_for_one_use:
        yield "  it is for one use, which --consume records"


Ask = Callable[[GateChecker], GateAnswer]


def consume(session: Session, ask: Ask, option: str | None = None) -> tuple[GateAnswer, Outcome]:
    """The gate is read under the lock, so that of two scripts only one gets through."""
    with session.change() as draft:
        assert draft.tip is not None
        reading = ask(GateChecker(draft.view.auditor, draft.tip, draft.moment, option))
        decision = reading.decision
        if decision is None or not reading.is_for_one_use:
            return reading, Outcome(None)
        if draft.before.decision(decision.id) != decision:
            cause = f"this branch lacks the approval of {decision.id}, so cannot record its use"
            raise Refused(cause, "merge the default branch, or run this there")
        draft.mark_used(decision)
        return reading, draft.commit(
            f"decision: use {decision.id}", decision.prompt, about=decision.id
        )
