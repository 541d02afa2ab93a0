"""Recognize what a coding agent's sandbox does to git, and say what works instead."""

import os
import re

from git_agent.git.actor import CLIENT_VARIABLES
from git_agent.git.repository import Repository

_TOOL = "the git-agent MCP tool of the same name, which runs outside the sandbox"
_NO_ACCESS = re.compile(
    "Could not resolve|unable to access|Could not read from remote|could not read Username"
)


def advice_if_read_only(cause: str) -> str | None:
    if "Read-only file system" not in cause:
        return None
    setting = "or in Codex, have a person add .git to sandbox_workspace_write.writable_roots"
    return f"in an agent's sandbox, call {_TOOL}; {setting}"


def advice_on_transfer(repo: Repository, errors: str) -> str | None:
    """Return what to do about a failed fetch or push, if a sandbox is the likely cause."""
    if repo.setting("core.sshCommand") == "" and "cannot run :" in errors:
        return f"core.sshCommand is empty here; call {_TOOL}, or set GIT_SSH_COMMAND=ssh"
    if _NO_ACCESS.search(errors) and any(map(os.environ.get, CLIENT_VARIABLES)):
        return f"if this agent's shell has no network or credentials, call {_TOOL}"
    return advice_if_read_only(errors)
