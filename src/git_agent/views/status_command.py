"""`git agent status`: print the project at a glance, or the news since a moment."""

from datetime import UTC, datetime
from itertools import chain

import click

from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import fetch_all, fetch_option, reader_option
from git_agent.command.times import PAST
from git_agent.gates.enforcement import enforcement
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses
from git_agent.views.status import gate_lines, status, status_lines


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
    project, now = console.project(), datetime.now(UTC)
    tip = project.tip(revision)
    state, authority = project.state(tip), project.authority(tip)
    console.warn_about(state.unrepaired)
    found = status(project, revision, now, console.reader(actor))
    if since:
        from git_agent.views.digest import Digest

        digest = Digest(project, found, since, now)
        fetched = ["", *found.remote.lines(now)] if found.remote else []
        console.answer(digest.as_json, chain(digest.lines(), fetched), paged=True)
        return code
    hooks = hook_statuses(console.repo, CLIENT if console.repo.work_tree else SERVER)
    gates = enforcement(state.legal, authority.policy, [h.name for h in hooks if not h.problem])

    def as_json() -> dict[str, object]:
        return {
            **found.as_json(),
            "gates": [one.as_json() for one in gates],
            "hooks": [one.as_json() for one in hooks],
            "illegal": [one.as_json() for one in state.unrepaired],
        }

    problems = {one.name: one.problem for one in hooks if one.problem}
    install = "git agent hooks install" + ("" if console.repo.work_tree else " --server")
    lines = chain(status_lines(found, now), gate_lines(gates, problems, install))
    console.answer(as_json, lines)
    for notice in () if console.wants_json else found.notices:
        console.notice(notice)
    return code
