from datetime import UTC, datetime
from itertools import chain

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.reading import reader, reader_option
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses
from git_agent.queries.enforcement import enforcement
from git_agent.queries.status import status
from git_agent.render.status import gate_lines, status_lines


@command("status")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
@reader_option
def main(console: Console, revision: str | None, actor: str | None) -> None:
    """Show each mission's progress, what waits for a verdict, and what enforces the gates."""
    project, now = console.project(), datetime.now(UTC)
    tip = project.tip(revision)
    state, authority = project.state(tip), project.authority(tip)
    console.warn_about(state.standing)
    found = status(state.legal, authority, now, reader(console, actor))
    hooks = hook_statuses(console.repo, CLIENT if console.repo.work_tree else SERVER)
    gates = enforcement(state.legal, authority.policy, [h.name for h in hooks if not h.problem])

    def as_json() -> dict[str, object]:
        return {
            **found.as_json(),
            "gates": [one.as_json() for one in gates],
            "hooks": [one.as_json() for one in hooks],
            "illegal": [one.as_json() for one in state.standing],
        }

    problems = {one.name: one.problem for one in hooks if one.problem}
    install = "git agent hooks install" + ("" if console.repo.work_tree else " --server")
    lines = chain(status_lines(found, now), gate_lines(gates, problems, install))
    console.answer(as_json, lines)
