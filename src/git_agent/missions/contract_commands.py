"""`git agent contract`: say what a mission or a milestone is judged by."""

import click

from git_agent.command.declare import as_tool, group
from git_agent.command.options import id_option
from git_agent.command.writes import writes
from git_agent.missions import contracts
from git_agent.missions.permission_options import needs_permission
from git_agent.missions.plan_file import PlannedAssertion
from git_agent.write.draft import Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session

_subject = click.argument("subject", metavar="M[/MS]")
_command = click.option("--command", metavar="CMD", help="A shell command that must exit 0.")
_pin = click.option(
    "--pin",
    "pins",
    metavar="PATH",
    multiple=True,
    help="A file or folder that it is judged by, from the top of the work tree.",
)


@group("contract")
def contract_group() -> None:
    """Say what a mission or a milestone is judged by."""


@as_tool("writes", subject="id", new_id="assertion")
@contract_group.command()
@_subject
@click.argument("text")
@_command
@click.option("--advisory", is_flag=True, help="Record its result, but never stop for it.")
@click.option("--reviewed", is_flag=True, help="Require an approver's attestation.")
@_pin
@id_option
@writes
def add(session: Session, subject: str, new_id: str | None, **fields: object) -> Outcome:
    """Add an assertion. One with no command is attested in words."""
    return contracts.add(
        session, subject, PlannedAssertion.model_validate({**fields, "id": new_id})
    )


@as_tool("writes", subject="id", message="reason", unsigned=True, cli_only=["new_id"])
@contract_group.command()
@_subject
@click.argument("assertion")
@click.option("--text", metavar="TEXT", help="The new wording.")
@_command
@click.option("--no-command", is_flag=True, help="Have it attested in words.")
@click.option("--blocking/--advisory", default=None, help="Whether passing needs it.")
@click.option("--reviewed/--no-reviewed", default=None, help="Whether an approver attests it.")
@_pin
@click.option("--unpin", "unpins", metavar="PATH", multiple=True, help="One that it no longer is.")
@writes
@needs_permission
def edit(
    session: Session,
    subject: str,
    assertion: str,
    no_command: bool,
    pins: tuple[str, ...],
    unpins: tuple[str, ...],
    permission: Permission,
    **fields: object,
) -> Outcome:
    """Change an assertion. Once the mission is active, lowering the bar needs an approval.

    To change a pinned file, commit the new version and name the file with --pin.
    """
    changes = {name: value for name, value in fields.items() if value is not None}
    changes |= {"command": None} if no_command else {}
    if not (changes or pins or unpins):
        raise click.UsageError("say what changes, with --text or --command for example")
    edited = contracts.AssertionEdit(changes, pins, unpins)
    return contracts.edit(session, subject, assertion, edited, permission)


@as_tool("writes", subject="id", message="reason", unsigned=True, cli_only=["new_id"])
@contract_group.command()
@_subject
@click.argument("assertion")
@writes
@needs_permission
def remove(session: Session, subject: str, assertion: str, permission: Permission) -> Outcome:
    """Remove an assertion. Once the mission is active, that needs an approval."""
    return contracts.remove(session, subject, assertion, permission)
