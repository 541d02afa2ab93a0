from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from git_agent.actions import keys
from git_agent.actions.draft import Outcome
from git_agent.actions.initialize import FirstApprover, initialize
from git_agent.actions.pipelines import Pipeline
from git_agent.actions.session import Session
from git_agent.cli import enrolling
from git_agent.cli.framework import command
from git_agent.cli.pipelines import takes_pipeline
from git_agent.cli.writing import current_console, writes
from git_agent.hooks import install
from git_agent.repo.actor import actor_in
from git_agent.repo.ssh_keygen import read_public_key


@command("init")
@click.option("--approver", metavar="NAME", help="Whose signature opens gates.")
@click.option(
    "--key",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Their public key, a .pub file.",
)
@click.option(
    "--new-key",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Make them a key with a passphrase. [default: ~/.ssh/git-agent-NAME]",
)
@click.option("--no-hooks", is_flag=True, help="Commit the policy, and install no hook.")
@takes_pipeline
@writes
def main(
    session: Session,
    approver: str | None,
    key: Path | None,
    new_key: str | None,
    no_hooks: bool,
    pipeline: Pipeline | None,
) -> Outcome:
    """Commit the policy, and install the hooks.

    On a terminal it offers your SSH key, or a new one, to sign approvals with.
    In a clone of a project that is set up already, this only installs the hooks.
    """
    if (key is not None) + (new_key is not None) != (approver is not None):
        raise click.UsageError("give --approver NAME with one of --key FILE and --new-key")
    if approver is None:
        first = enrolling.offer(current_console(), session)
    elif key:
        name = actor_in(session.repo, approver)
        first = FirstApprover(name, partial(read_public_key, key), keys.warnings(key))
    else:
        name = actor_in(session.repo, approver)
        file = Path(new_key).expanduser().absolute() if new_key else keys.usual_place(name)
        first = enrolling.with_new_key(session.repo, name, file)
    outcome = initialize(session, first, pipeline)
    notices = [] if no_hooks else install.install(session.repo, install.CLIENT)
    return replace(outcome, notices=[*outcome.notices, *notices])
