"""`git agent init`: commit the policy, choose a first approver, and install the hooks."""

from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.command.declare import Callback, operation, person_only
from git_agent.command.writes import writes
from git_agent.git.actor import actor_in
from git_agent.git.repository import Repository
from git_agent.git.ssh_keygen import is_unlocked, read_public_key
from git_agent.hooks import install
from git_agent.policy import keys
from git_agent.setup.initialize import FirstApprover, initialize
from git_agent.setup.pipelines import FORGES, Pipeline
from git_agent.text import same_line
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


def with_new_key(repo: Repository, name: str, file: Path) -> FirstApprover:
    return FirstApprover(name, partial(keys.create, repo, name, file), [keys.setting_notice(file)])


def offer(console: Console, session: Session) -> FirstApprover | None:
    """Ask the person who starts a project which key they approve with. They may want none."""
    repo = session.repo
    is_new = not repo.snapshot(session.target.tip()).is_initialized
    if not is_new or session.agent or console.wants_json or not console.is_interactive:
        return None
    name = session.actor
    console.say("An approval counts only if it is signed with a key that your agents cannot use.")
    for file in keys.own_keys(repo, name):
        shown = same_line(str(file))
        if is_unlocked(file):
            console.say(f"{shown} has no passphrase, so an agent could sign with it.")
        elif console.confirm(f"Approve as {name} with {shown}?", default=True):
            notices = [keys.setting_notice(file), keys.SSH_AGENT_NOTICE]
            return FirstApprover(name, partial(keys.adopt, repo, file), notices)
    file = keys.unused_place(name)
    question = f"Make {name} a new key with a passphrase, {same_line(str(file))}?"
    return with_new_key(repo, name, file) if console.confirm(question, default=True) else None


def takes_pipeline(action: Callback) -> Callback:
    """Add --ci, --from and --upgrade as one `pipeline` argument that is None without them."""

    @click.option("--ci", type=click.Choice(list(FORGES)), help="Also commit a review pipeline.")
    @click.option(
        "--from",
        "source",
        metavar="SOURCE",
        help="The URL or path that CI installs git agent from. [default: the CI variable "
        "GIT_AGENT_SOURCE]",
    )
    @click.option("--upgrade", is_flag=True, help="Replace the pipeline of an earlier --ci.")
    @wraps(action)
    def run(*args: Any, ci: str | None, source: str | None, upgrade: bool, **rest: Any) -> Any:
        if (source is not None or upgrade) and ci is None:
            raise click.UsageError(f"{'--upgrade' if upgrade else '--from'} needs --ci")
        return action(*args, pipeline=Pipeline(ci, source, upgrade) if ci else None, **rest)

    return run


@operation("init")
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
@person_only
@takes_pipeline
@writes
def init_command(
    session: Session,
    console: Console,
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
        first = offer(console, session)
    elif key:
        name = actor_in(session.repo, approver)
        first = FirstApprover(name, partial(read_public_key, key), keys.warnings(key))
    else:
        name = actor_in(session.repo, approver)
        file = Path(new_key).expanduser().absolute() if new_key else keys.usual_place(name)
        first = with_new_key(session.repo, name, file)
    outcome = initialize(session, first, pipeline)
    notices = [] if no_hooks else install.install(session.repo, install.CLIENT)
    return replace(outcome, notices=[*outcome.notices, *notices])
