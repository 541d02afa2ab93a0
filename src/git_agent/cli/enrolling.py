"""Choosing a project's first approver and their key, for `init`."""

from functools import partial
from pathlib import Path

from git_agent.actions import keys
from git_agent.actions.initialize import FirstApprover
from git_agent.actions.session import Session
from git_agent.cli import terminal
from git_agent.cli.console import Console
from git_agent.repo.repository import Repository
from git_agent.repo.ssh_keygen import is_unlocked
from git_agent.text import same_line


def with_new_key(repo: Repository, name: str, file: Path) -> FirstApprover:
    return FirstApprover(name, partial(keys.create, repo, name, file), [keys.setting_notice(file)])


def offer(console: Console, session: Session) -> FirstApprover | None:
    """Ask the person who starts a project which key they approve with. They may want none."""
    repo = session.repo
    is_new = not repo.snapshot(session.target.tip()).is_initialized
    if not is_new or session.agent or console.wants_json or not terminal.is_interactive():
        return None
    name = session.actor
    console.say("An approval counts only if it is signed with a key that your agents cannot use.")
    for file in keys.own_keys(repo, name):
        shown = same_line(str(file))
        if is_unlocked(file):
            console.say(f"{shown} has no passphrase, so an agent could sign with it.")
        elif terminal.confirm(f"Approve as {name} with {shown}?", default=True):
            notices = [keys.setting_notice(file), keys.SSH_AGENT_NOTICE]
            return FirstApprover(name, partial(keys.adopt, repo, file), notices)
    file = keys.unused_place(name)
    question = f"Make {name} a new key with a passphrase, {same_line(str(file))}?"
    return with_new_key(repo, name, file) if terminal.confirm(question, default=True) else None
