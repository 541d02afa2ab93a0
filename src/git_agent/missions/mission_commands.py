"""`git agent mission`: plan long work, and take it to completion."""

from pathlib import Path
from typing import BinaryIO

import click

from git_agent.command.console import Console
from git_agent.command.declare import KeyOption, ToolArgument, as_tool, group
from git_agent.command.options import KEY_FILE, id_option, message_option
from git_agent.command.presenter import presenter
from git_agent.command.times import expires_option
from git_agent.command.writes import writes
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.missions import completion, missions, planning
from git_agent.missions.permission_options import needs_permission
from git_agent.missions.plan_file import Plan
from git_agent.missions.validation_commands import TOOL_TIMEOUT, runner_for, timeout_option
from git_agent.write.draft import Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session


@group("mission")
def mission_group() -> None:
    """Plan long work, and take it to completion."""


@as_tool(
    "writes",
    "Draft a mission. Each milestone that is not optional needs a blocking assertion.",
    cli_only=["title", "titles", "description", "owner", "new_id"],
    file=ToolArgument("plan", "The mission and its milestones.", required=True, model=Plan),
)
@mission_group.command()
@click.argument("title", required=False)
@click.option("--milestone", "titles", metavar="TITLE", multiple=True, help="One for each.")
@click.option(
    "--from",
    "file",
    type=click.File("rb"),
    help="A whole plan, in JSON or TOML; - reads JSON from standard input.",
)
@click.option("--description", metavar="TEXT", help="The goal.")
@click.option("--owner", metavar="ACTOR", help="Who leads it. [default: the actor]")
@id_option
@writes
def create(
    session: Session,
    title: str | None,
    titles: tuple[str, ...],
    file: BinaryIO | None,
    description: str | None,
    owner: str | None,
    new_id: str | None,
) -> Outcome:
    """Draft a mission, from a title and milestones or from a plan.

    \b
    A plan:
      {"title": "Move the queue",
       "milestones": [
         {"title": "Schema", "assertions": [{"text": "It migrates", "command": "make db"}]},
         {"title": "Docs", "depends_on": ["Schema"], "optional": true}]}
    """
    if (file and titles) or not (file or (title is not None and titles)):
        raise click.UsageError("give a TITLE and at least one --milestone, or --from FILE")
    named = {"title": title, "description": description, "owner": owner, "id": new_id}
    given = {key: value for key, value in named.items() if value is not None}
    if file:
        plan = planning.read_plan(str(file.name), file)
        return planning.create(session, plan.evolve(**given) if given else plan)
    return planning.create(session, Plan.model_validate({**given, "milestones": list(titles)}))


@as_tool("writes")
@mission_group.command()
@click.argument("id")
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--description", metavar="TEXT", help="A new goal.")
@click.option("--owner", metavar="ACTOR", help="Who leads it from now on.")
@writes
def edit(session: Session, id: str, **fields: str | None) -> Outcome:
    """Change a mission's title, description or owner."""
    if not (given := {name: text for name, text in fields.items() if text is not None}):
        raise click.UsageError("say what changes, with --title, --description or --owner")
    return planning.edit(session, id, given)


@as_tool("writes", "Begin a drafted mission. From here on, lowering its bar needs an approval.")
@mission_group.command()
@click.argument("id")
@writes
def activate(session: Session, id: str) -> Outcome:
    """Begin the work. From here on, lowering the bar needs an approval."""
    return missions.activate(session, id)


@as_tool(
    "writes",
    "Stop a mission until a person answers. This makes the decision and the waitpoint.",
    unsigned=True,
    cli_only=["decision"],
    message=ToolArgument("question", required=True),
    expires_at=ToolArgument("expires_in", "Seconds until the waitpoint lapses."),
)
@mission_group.command()
@click.argument("id")
@click.option("-m", "--message", "--reason", metavar="TEXT", help="The question that stops it.")
@click.option("--decision", metavar="ID", help="An open decision to wait for instead.")
@expires_option("When the waitpoint lapses")
@click.option(
    "--key",
    "--sign-with",
    "key_file",
    cls=KeyOption,
    type=KEY_FILE,
    help="An approver's key, to sign the block. [default: agent.signingKey]",
)
@writes
def block(
    session: Session,
    console: Console,
    id: str,
    message: str | None,
    decision: str | None,
    expires_at: str | None,
    key_file: Path | None,
) -> Outcome:
    """Stop until a person answers. This makes the decision and the waitpoint.

    An approver signs the block. It is then a stop, which only a signature lifts. Once the board is
    published, a stop binds at once from there, and commits on no branch.
    """
    present = presenter(console) if console.can_sign else None
    return missions.block(
        session, id, WaitpointOptions(message, expires_at), decision, key_file, present
    )


@as_tool("writes", "Go on with a blocked mission, once no waitpoint is left.")
@mission_group.command()
@click.argument("id")
@writes
def resume(session: Session, id: str) -> Outcome:
    """Go on, once no waitpoint is left."""
    return missions.resume(session, id)


@as_tool("runs commands", message="note", seconds=TOOL_TIMEOUT)
@mission_group.command()
@click.argument("id")
@timeout_option
@message_option("A closing note.")
@writes
def complete(session: Session, console: Console, id: str, seconds: float, message: str) -> Outcome:
    """Finish, once every milestone is passed or waived.

    This first runs each blocking command that has not passed on the present code.
    """
    return completion.complete(session, id, runner_for(console, session, seconds), message)


@as_tool("writes", message="reason", unsigned=True, cli_only=["new_id"])
@mission_group.command()
@click.argument("id")
@writes
@needs_permission
def cancel(session: Session, id: str, permission: Permission) -> Outcome:
    """Give a mission up. With an approver in the policy, an active one needs an approval."""
    return missions.cancel(session, id, permission)


@mission_group.command()
@click.argument("id")
@click.option("--by", metavar="ID", help="The mission that takes its place.")
@writes
@needs_permission
def supersede(session: Session, id: str, by: str | None, permission: Permission) -> Outcome:
    """Replace a mission. With an approver in the policy, an active one needs an approval."""
    return missions.supersede(session, id, by, permission)
