"""`git agent milestone`: advance one part of a mission."""

import click

from git_agent.command.declare import ToolArgument, as_tool, group
from git_agent.command.options import id_option, message_option
from git_agent.command.writes import writes
from git_agent.missions import (
    claim_milestone,
    contracts,
    milestones,
    planning,
    reopen_milestone,
    validation_commands,
)
from git_agent.missions.permission_options import needs_permission
from git_agent.missions.plan_file import PlannedMilestone
from git_agent.missions.validation_commands import TOOL_MILESTONE
from git_agent.write.draft import Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session

_milestone = click.argument("id", metavar="M/MS")
_depends_on = click.option(
    "--depends-on", "needs", metavar="MS", multiple=True, help="A milestone that comes first."
)


@group("milestone")
def milestone_group() -> None:
    """Advance one part of a mission."""


@milestone_group.command()
@click.argument("mission", metavar="M")
@click.argument("title")
@_depends_on
@click.option("--optional", is_flag=True, help="Let it be waived with no approval.")
@click.option("--description", metavar="TEXT", default="", help="What it is for.")
@click.option("--owner", metavar="ACTOR", help="Who will do it.")
@id_option
@writes
def add(
    session: Session, mission: str, needs: tuple[str, ...], new_id: str | None, **fields: object
) -> Outcome:
    """Add a milestone to a mission."""
    planned = PlannedMilestone.model_validate({**fields, "id": new_id, "depends_on": needs})
    return planning.add_milestone(session, mission, planned)


@milestone_group.command()
@_milestone
@click.argument("owner", required=False)
@click.option("--to", metavar="ACTOR", help="The same as OWNER.")
@click.option("--nobody", is_flag=True, help="Leave it free for anyone.")
@writes
def assign(session: Session, id: str, owner: str | None, to: str | None, nobody: bool) -> Outcome:
    """Give a milestone to an actor, by default to yourself."""
    if sum(map(bool, (owner, to, nobody))) > 1:
        raise click.UsageError("give one of OWNER, --to and --nobody")
    return milestones.assign(session, id, None if nobody else owner or to or session.actor)


@as_tool("publishes", id=TOOL_MILESTONE)
@milestone_group.command()
@_milestone
@click.option("--take", is_flag=True, help="Take it over from the branch that holds it.")
@writes
def start(session: Session, id: str, take: bool) -> Outcome:
    """Claim a milestone and begin it, or take it up again after a block or a failure."""
    return claim_milestone.start(session, id, take=take)


@as_tool("publishes", id=TOOL_MILESTONE)
@milestone_group.command()
@_milestone
@writes
def release(session: Session, id: str) -> Outcome:
    """End the claim on a milestone, so that another branch may start it."""
    return claim_milestone.release(session, id)


@as_tool("writes", id=TOOL_MILESTONE, message=ToolArgument("reason", required=True))
@milestone_group.command()
@_milestone
@message_option("What is in the way.")
@writes
def block(session: Session, id: str, message: str) -> Outcome:
    """Record that a milestone cannot go on."""
    return milestones.block(session, id, message)


for subcommand in (
    validation_commands.validate,
    validation_commands.attest,
    validation_commands.pass_,
):
    milestone_group.add_command(subcommand)


@as_tool("writes", id=TOOL_MILESTONE, message=ToolArgument("reason", required=True))
@milestone_group.command()
@_milestone
@message_option("What went wrong.")
@writes
def fail(session: Session, id: str, message: str) -> Outcome:
    """Record that a milestone did not meet its contract."""
    return milestones.fail(session, id, message)


@as_tool("publishes", id=TOOL_MILESTONE, message=ToolArgument("reason", required=True))
@milestone_group.command()
@_milestone
@message_option("Why it needs more work.")
@writes
def reopen(session: Session, id: str, message: str) -> Outcome:
    """Take a passed milestone back to work. To pass again, it needs new evidence."""
    return reopen_milestone.reopen(session, id, message)


@as_tool(
    "writes",
    "Do without a milestone. Unless it is optional, call this with `request` and wait first.",
    unsigned=True,
    cli_only=["decision", "new_id"],
    id=TOOL_MILESTONE,
    message="reason",
)
@milestone_group.command()
@_milestone
@writes
@needs_permission
def waive(session: Session, id: str, permission: Permission) -> Outcome:
    """Let a mission do without a milestone. Unless it is optional, that needs an approval."""
    return milestones.waive(session, id, permission)


@milestone_group.command()
@_milestone
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--description", metavar="TEXT", help="A new description.")
@_depends_on
@click.option(
    "--drop-dependency", "unneeded", metavar="MS", multiple=True, help="One that need not."
)
@click.option("--optional/--required", default=None, help="Whether it may be waived freely.")
@writes
@needs_permission
def edit(
    session: Session,
    id: str,
    needs: tuple[str, ...],
    unneeded: tuple[str, ...],
    optional: bool | None,
    permission: Permission,
    **texts: str | None,
) -> Outcome:
    """Change a milestone. Once the mission is active, lowering the bar needs an approval."""
    given = {name: text for name, text in texts.items() if text is not None}
    if not (given or needs or unneeded) and optional is None:
        raise click.UsageError("say what changes, with --title or --depends-on for example")
    changes = contracts.MilestoneEdit(given, needs, unneeded, optional)
    return contracts.edit_milestone(session, id, changes, permission)


@milestone_group.command()
@_milestone
@writes
@needs_permission
def remove(session: Session, id: str, permission: Permission) -> Outcome:
    """Drop a milestone. Once the mission is active, that needs an approval."""
    return contracts.drop_milestone(session, id, permission)
