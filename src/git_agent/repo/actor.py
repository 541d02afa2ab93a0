"""Who is acting."""

import os

from git_agent.errors import BadUsage, CannotRun
from git_agent.repo.repository import Repository
from git_agent.text import one_line

ACTOR_VARIABLE = "GIT_AGENT_ACTOR"
_ACTOR_LENGTH = 200


def actor_in(repo: Repository, named: str | None = None) -> str:
    if named is None:
        named = os.environ.get(ACTOR_VARIABLE) or repo.setting("user.email")
    if named is None:
        named = os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL")
    if named is None:
        ways = f"give --as NAME, set {ACTOR_VARIABLE}, or: git config user.email ADDRESS"
        raise CannotRun("nothing says who you are", ways)
    actor = named.strip()
    if not 0 < len(actor) <= _ACTOR_LENGTH or one_line(actor) != actor:
        cause = f"an actor is one line of plain text, of up to {_ACTOR_LENGTH} characters"
        raise BadUsage(cause, "give one such as --as agent:builder")
    return actor
