"""Find or create the SSH key that an approver enrols with."""

import os
import re
from itertools import chain, count
from pathlib import Path

from git_agent.errors import BadUsage
from git_agent.git import config, ssh_keygen
from git_agent.git.repository import Repository
from git_agent.names import KEY_SETTING

SSH_AGENT_NOTICE = (
    "if ssh-agent holds it, load it with ssh-add -c, or any process of yours can sign"
)
_DEFAULT_KEYS = ("id_ed25519_sk", "id_ecdsa_sk", "id_ed25519", "id_ecdsa", "id_rsa")


def usual_place(name: str) -> Path:
    return Path.home() / ".ssh" / re.sub(r"[^\w@.-]+", "-", f"git-agent-{name}")


def unused_place(name: str) -> Path:
    usual = usual_place(name)
    places = chain([usual], (Path(f"{usual}-{number}") for number in count(2)))
    return next(one for one in places if not any(map(os.path.lexists, (one, _public(one)))))


def named_keys(repo: Repository) -> list[Path]:
    """Return the private keys that git's configuration names for signing."""
    settings = [KEY_SETTING, *["user.signingKey"] * (repo.setting("gpg.format") == "ssh")]
    named = (path for setting in settings for path in config.paths(repo, setting)[-1:])
    return [Path(one.removesuffix(".pub")).absolute() for one in named if one]


def own_keys(repo: Repository, name: str) -> list[Path]:
    """Return the user's private keys that a policy would take, those meant for signing first."""
    files = named_keys(repo)
    files += [usual_place(name), *(Path.home() / ".ssh" / one for one in _DEFAULT_KEYS)]
    return [file for file in dict.fromkeys(files) if _is_usable(file)]


def adopt(repo: Repository, file: Path) -> str:
    """Have this clone sign with a key, and return its public half."""
    config.put(repo, KEY_SETTING, str(file))
    return ssh_keygen.public_half(file)


def setting_notice(file: Path) -> str:
    return f"your key is {file}, and {KEY_SETTING} names it in this clone"


def create(repo: Repository, name: str, file: Path) -> str:
    """Make a key pair, have this clone sign with it, and return the public half."""
    for folder in filter(None, (repo.work_tree, repo.common_dir)):
        if file.resolve().is_relative_to(folder.resolve()):
            cause = f"{file} is inside this repository, where a private key must never be"
            raise BadUsage(cause, "name a file outside it: --new-key FILE")
    ssh_keygen.generate(file, name)
    return adopt(repo, file)


def warnings(public: Path) -> list[str]:
    private = public.with_suffix("")
    if public.suffix != ".pub" or not ssh_keygen.is_unlocked(private):
        return []
    danger = "so an agent that can read it can approve"
    return [f"{private} has no passphrase, {danger}; ssh-keygen -p -f FILE sets one"]


def _public(private: Path) -> Path:
    return Path(f"{private}.pub")


def _is_usable(private: Path) -> bool:
    try:
        ssh_keygen.read_public_key(_public(private))
    except BadUsage:
        return False
    return private.is_file()
