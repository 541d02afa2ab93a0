"""`decision request`."""

from typing import get_args

import click

from git_agent.actions import decisions, subjects
from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.actions.waitpoints import Wait
from git_agent.cli.framework import command
from git_agent.cli.times import expires_option
from git_agent.cli.writing import id_option, writes
from git_agent.records.decision import ACTIONS, DecisionType, Gate


@command("request")
@click.argument("prompt")
@click.option(
    "--type",
    "kind",
    type=click.Choice(get_args(DecisionType), case_sensitive=False),
    help="The kind of question. [default: follows from the gate]",
)
@click.option(
    "--action", type=click.Choice(ACTIONS, case_sensitive=False), help="What an approval allows."
)
@click.option("--resource", metavar="NAME", help="What it allows that on.")
@click.option("--proposal", metavar="PATH", help="Ask about this file, as it is committed now.")
@click.option(
    "--option",
    "options",
    metavar="TEXT",
    multiple=True,
    help="A possible answer; give two or more. [default: approve, reject, revise]",
)
@click.option("--mission", metavar="ID", help="The mission that asks.")
@click.option("--task", metavar="ID", help="The task that asks.")
@click.option("--wait", is_flag=True, help="Also make a waitpoint that the verdict will move.")
@expires_option("When that waitpoint lapses")
@id_option
@writes
def request(
    session: Session,
    prompt: str,
    kind: str | None,
    action: str | None,
    resource: str | None,
    proposal: str | None,
    options: tuple[str, ...],
    mission: str | None,
    task: str | None,
    wait: bool,
    expires_at: str | None,
    new_id: str | None,
) -> Outcome:
    """Ask a question about one exact thing."""
    if bool(proposal) == bool(action or resource) or bool(action) != bool(resource):
        raise click.UsageError("give --action with --resource, or --proposal")
    if expires_at and not wait:
        raise click.UsageError("--expires is the waitpoint's, so it needs --wait")
    with session.change() as draft:
        if proposal:
            gate = subjects.proposal(draft, session.repo.path_from_top(proposal))
        else:
            gate = Gate.model_validate({"action": action, "resource_ref": resource})
        asked = decisions.Request(
            prompt, kind or subjects.type_for(gate), gate, options, mission, task, new_id
        )
        return decisions.commit_request(draft, asked, Wait(expires_at=expires_at) if wait else None)
