"""The options by which a step asks for its approval, uses one, or is signed on the spot."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from git_agent.command.declare import Callback
from git_agent.command.options import message_option, sign_with_option
from git_agent.command.presenter import presenter
from git_agent.decisions import requests
from git_agent.decisions.approvals import SignatureWanted
from git_agent.write.draft import Outcome
from git_agent.write.permission import Permission
from git_agent.write.session import Session

if TYPE_CHECKING:
    from git_agent.write.sheet import Present


def needs_permission(action: Callable[..., Outcome]) -> Callback:
    """Add the options that ask for an approval or use one, as one `permission` argument."""

    @click.option("--request", is_flag=True, help="Ask for the approval that this needs.")
    @click.option("--decision", metavar="ID", help="The approval to use. [default: any that fits]")
    @sign_with_option
    @message_option("The reason.")
    @click.option("--id", "new_id", metavar="ID", help="The id of the decision that is asked.")
    @wraps(action)
    def run(
        session: Session,
        request: bool,
        decision: str | None,
        key_file: Path | None,
        message: str,
        new_id: str | None,
        **rest: Any,
    ) -> Outcome:
        if sum(map(bool, (request, decision, key_file))) > 1:
            raise click.UsageError("give only one of --request, --decision and --sign-with")
        step, permission = (
            partial(action, session, **rest),
            Permission(request, decision, message, new_id),
        )
        if key_file is None:
            return step(permission=permission)
        return _signed(
            session, step, permission, key_file, presenter(click.get_current_context().obj)
        )

    return run


def _signed(
    session: Session,
    step: Callable[..., Outcome],
    permission: Permission,
    key_file: Path,
    present: "Present",
) -> Outcome:
    """Ask, approve and take the step in one commit. Short of a quorum, commit only the vote."""
    from git_agent.decisions.ask_and_sign import ask_and_sign

    try:
        step(permission=replace(permission, request=True, will_sign=True))
    except SignatureWanted as wanted:
        signed = ask_and_sign(session, wanted.asked, key_file, present, {})
    else:
        return step(permission=permission)
    with session.change() as draft:
        if not signed.enter(draft):
            draft.notices.append(
                "nothing else changes until another approver runs the same command"
            )
            return requests.commit_question(draft, signed.decision)
    return step(permission=replace(permission, decision=signed.decision.id, enter=signed.enter))
