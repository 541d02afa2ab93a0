"""`git agent status`: print the project at a glance, or the news since a moment."""

from datetime import UTC, datetime
from itertools import chain

import click

from git_agent.board.last_fetch import last_fetch
from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console, Output
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import fetch_all, fetch_option, reader_option
from git_agent.command.times import PAST
from git_agent.history.project import ProjectView
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses


@as_tool("reads", cli_only=["revision"])
@operation("status")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
@click.option("--since", type=PAST, help="Give the news since a time, such as yesterday or 3d.")
@fetch_option
@reader_option
def status_command(
    console: Console, revision: str | None, since: datetime | None, fetch: bool, actor: str | None
) -> int:
    """Show who has each milestone, what waits for a verdict, and what enforces the gates.

    With --since, show what passed, failed, regressed or was decided since then, on any branch or
    on the board, and what is stuck now.
    """
    if since and revision:
        raise click.UsageError("--since reads every branch as it is now, so leave out --at")
    code = fetch_all(console) if fetch else 0
    repo, reader = console.repo, console.reader(actor)
    commit = repo.commit(revision) if revision else None
    if since:
        _digest(console, since, reader)
        return code
    hooks = hook_statuses(repo, CLIENT if repo.work_tree else SERVER)
    fetched = last_fetch(console.project().board) if repo.remotes() else None

    def read(output: Output, project: ProjectView) -> None:
        from git_agent.views.status import answer_status

        answer_status(output, project, commit, reader, hooks)

    answer_from_cache(console, read, "status", commit, reader, hooks, fetched)
    return code


def _digest(console: Console, since: datetime, reader: str | None) -> None:
    from git_agent.views.digest import Digest
    from git_agent.views.status import status

    project, now = console.project(), datetime.now(UTC)
    console.read(project)
    found = status(project, None, now, reader)
    digest = Digest(project, found, since, now)
    fetched = ["", *found.remote.lines(now)] if found.remote else []
    console.answer(digest.as_json, chain(digest.lines(), fetched), paged=True)
