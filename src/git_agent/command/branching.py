"""Verdicts that may land on another branch, or on a remote's."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from git_agent.command.console import Console
from git_agent.command.declare import Callback
from git_agent.command.options import actor_option, report
from git_agent.git.repository import Repository
from git_agent.records.lookup import UnknownId
from git_agent.write.draft import Outcome
from git_agent.write.session import Session, Write


def writes_anywhere(prepare: Callable[..., Write]) -> Callback:
    """As `writes`, for a callback that does the slow part and returns the commit to make."""

    @click.option("--branch", metavar="BRANCH", help="Commit on this branch, with no checkout.")
    @click.option("--push", is_flag=True, help="Push the commit, and none of your others.")
    @actor_option
    @wraps(prepare)
    def run(
        console: Console, branch: str | None, push: bool, actor: str | None, **options: Any
    ) -> None:
        repo = console.repo
        try:
            if push:
                outcome = _push(repo, actor, branch, options["id"], partial(prepare, **options))
            else:
                session = _session(repo, actor, branch)
                outcome = prepare(session, **options)(session)
        except UnknownId as error:
            error.hints = (*error.hints, "git agent inbox finds those on other branches")
            raise
        report(console, outcome)

    return run


def _session(repo: Repository, actor: str | None, branch: str | None) -> Session:
    if branch is None:
        return Session(repo, actor)
    from git_agent.git.branches import branch_named, local_target

    return Session(repo, actor, local_target(repo, branch_named(repo, branch)))


def _push(
    repo: Repository,
    actor: str | None,
    branch: str | None,
    decision: str,
    prepare: Callable[[Session], Write],
) -> Outcome:
    from git_agent.git.branches import branch_named
    from git_agent.write.publishing import Publisher

    name = branch or repo.head_ref()
    if name is None:
        raise click.UsageError("HEAD is detached, so --push needs --branch")
    return Publisher(repo, actor, branch_named(repo, name), decision).publish(prepare)
