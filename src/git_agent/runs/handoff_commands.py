"""`git agent handoff`: leave work to another agent, or take it up."""

from typing import Any

import click

from git_agent.command.declare import ToolArgument, as_tool, group
from git_agent.command.options import id_option
from git_agent.command.writes import writes
from git_agent.runs import handoffs
from git_agent.runs.handoffs import HandoffOptions
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


@group("handoff")
def handoff_group() -> None:
    """Leave work to another agent, or take it up."""


@as_tool(
    "writes",
    cli_only=["mission", "to", "for_human", "failures", "task", "new_id"],
    subject=ToolArgument(help="M-x or M-x/MS-001. By default, your own."),
    next_action=ToolArgument(help="What to do next.", required=True),
)
@handoff_group.command()
@click.argument("subject", metavar="[M[/MS]]", required=False)
@click.option("--mission", metavar="ID", help="The same as M.")
@click.option(
    "-m",
    "--next",
    "next_action",
    metavar="TEXT",
    default="",
    help="What to do next. [default: the next command]",
)
@click.option("--to", metavar="ROLE", default=HandoffOptions.to, help="Who should take it up.")
@click.option("--human", "for_human", is_flag=True, help="It is for a person.")
@click.option("--constraint", "constraints", metavar="TEXT", multiple=True, help="A rule to keep.")
@click.option("--failure", "failures", metavar="TEXT", multiple=True, help="Another known failure.")
@click.option(
    "--model", metavar="NAME", default=HandoffOptions.model, help="The model that hands off."
)
@click.option("--task", metavar="ID", help="The task. [default: the milestone]")
@id_option
@writes
def create(
    session: Session, subject: str | None, mission: str | None, new_id: str | None, **note: Any
) -> Outcome:
    """Write down where the work stands, by default on the milestone that you have in progress.

    Progress, changed files, commands run and known failures are filled in from the repository.
    """
    if subject and mission:
        raise click.UsageError("give the mission as an argument or with --mission, not both")
    return handoffs.create(session, HandoffOptions(subject or mission, id=new_id, **note))


@as_tool("publishes", cli_only=["run_id"])
@handoff_group.command()
@click.argument("id")
@click.option("--id", "run_id", metavar="ID", help="The new run's id.")
@writes
def accept(session: Session, id: str, run_id: str | None) -> Outcome:
    """Take over a handoff's milestone, and begin a run on it."""
    return handoffs.accept(session, id, run_id)
