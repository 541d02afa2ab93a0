"""Find out who is acting, and whether that is an agent. Only a key proves it."""

import os

from git_agent.errors import BadUsage, CannotRun
from git_agent.git.repository import Repository
from git_agent.text import one_line

ACTOR_VARIABLE = "GIT_AGENT_ACTOR"
_ACTOR_LENGTH = 200

# Each is set in a client's shell tool. CLAUDECODE and CURSOR_TRACE_ID are left out, because
# editors also set them in the terminal where a person types.
CLIENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "CURSOR_AGENT": "cursor",
    "COPILOT_AGENT": "vscode",
}


def actor_in(repo: Repository, named: str | None = None) -> str:
    """Return the name to record: the given one, the environment's, or git's e-mail address."""
    if named is None:
        named = _actor_of_environment() or repo.setting("user.email")
    if named is None:
        named = os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL")
    if named is None:
        ways = f"give --as NAME, set {ACTOR_VARIABLE}, or: git config user.email ADDRESS"
        raise CannotRun("git has no user.email here, so this step would have no actor", ways)
    actor = named.strip()
    if not 0 < len(actor) <= _ACTOR_LENGTH or one_line(actor) != actor:
        cause = f"an actor is one line of plain text, of up to {_ACTOR_LENGTH} characters"
        raise BadUsage(cause, "give one such as --as agent:builder")
    return actor


def running_agent(named: str | None = None) -> str | None:
    """Return the agent that runs this process, if any. It stays one under a person's `--as`."""
    names = (name.strip() for name in (named, _actor_of_environment()) if name)
    return next((name for name in names if name.casefold().startswith("agent:")), None)


def _actor_of_environment() -> str | None:
    clients = (client for name, client in CLIENT_VARIABLES.items() if os.environ.get(name))
    return os.environ.get(ACTOR_VARIABLE) or next((f"agent:{one}" for one in clients), None)
