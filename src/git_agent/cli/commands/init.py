from dataclasses import replace

import click

from git_agent.actions.draft import Outcome
from git_agent.actions.initialize import blank_policy, initialize
from git_agent.actions.session import Session
from git_agent.cli.framework import command
from git_agent.cli.writing import writes
from git_agent.hooks import install


@command("init")
@click.option("--no-hooks", is_flag=True, help="Commit the policy, and install no hook.")
@writes
def main(session: Session, no_hooks: bool) -> Outcome:
    """Commit the policy, and install the hooks.

    In a clone of a project that is set up already, this only installs the hooks.
    """
    outcome = initialize(session, blank_policy())
    notices = [] if no_hooks else install.install(session.repo, install.CLIENT)
    return replace(outcome, notices=[*outcome.notices, *notices])
