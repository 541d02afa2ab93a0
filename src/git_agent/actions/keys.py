"""The key that an approver enrols with."""

import re
from pathlib import Path

from git_agent.actions.signer import KEY_SETTING
from git_agent.errors import BadUsage
from git_agent.repo import ssh_keygen
from git_agent.repo.repository import Repository


def usual_place(name: str) -> Path:
    return Path.home() / ".ssh" / re.sub(r"[^\w@.-]+", "-", f"git-agent-{name}")


def create(repo: Repository, name: str, file: Path) -> str:
    """Makes the pair, has this clone sign with it, and returns the public half."""
    for folder in filter(None, (repo.work_tree, repo.common_dir)):
        if file.resolve().is_relative_to(folder.resolve()):
            cause = f"{file} is inside this repository, where a private key must never be"
            raise BadUsage(cause, "name a file outside it: --new-key FILE")
    ssh_keygen.generate(file, name)
    repo.git.run("config", "--local", KEY_SETTING, str(file))
    return ssh_keygen.public_half(file)


def warnings(public: Path) -> list[str]:
    private = public.with_suffix("")
    if public.suffix != ".pub" or not ssh_keygen.is_unlocked(private):
        return []
    danger = "so an agent that can read it can approve"
    return [f"{private} has no passphrase, {danger}; ssh-keygen -p -f FILE sets one"]
