"""Who is writing, and where to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from git_agent.actions.draft import Draft
from git_agent.errors import BadUsage, CannotRun
from git_agent.history.project import Project
from git_agent.records.snapshot import Snapshot
from git_agent.repo.checkout import Checkout
from git_agent.repo.repository import Repository
from git_agent.repo.target import Target
from git_agent.rules.authority import Authority
from git_agent.text import one_line

ACTOR_VARIABLE = "GIT_AGENT_ACTOR"
_ACTOR_LENGTH = 200


class Session:
    def __init__(
        self, repo: Repository, actor: str | None = None, target: Target | None = None
    ) -> None:
        self.repo = repo
        self.target = target or Checkout(repo)
        self._named_actor = actor

    @cached_property
    def actor(self) -> str:
        return actor_in(self.repo, self._named_actor)

    def read(self) -> tuple[Snapshot, Authority]:
        """For the slow part of a write, such as running commands or signing, outside the lock."""
        project, tip = Project(self.repo), self.target.tip()
        state = project.state(tip)
        assert tip is not None
        return state.legal, project.auditor.authority_over(tip)

    @contextmanager
    def change(self) -> Iterator[Draft]:
        with self.target.locked():
            project, tip = Project(self.repo), self.target.tip()
            state = project.state(tip)
            assert tip is not None
            authority = project.auditor.authority_over(tip)
            yield Draft(self.repo, self.target, tip, state, authority, self.actor)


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
