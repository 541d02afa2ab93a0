"""`git agent show`: print one record of any kind."""

import click

from git_agent.command.cached_answer import answer_from_cache
from git_agent.command.console import Console, Output
from git_agent.command.declare import as_tool, operation
from git_agent.history.project import ProjectView


@as_tool(
    "reads",
    "One record, such as D-x, M-x or M-x/MS-001, with a page of its votes or evidence.",
    cli_only=["revision"],
)
@operation("show")
@click.argument("id")
@click.option("--at", "revision", metavar="REV", help="As it was at a commit.")
def show_command(console: Console, id: str, revision: str | None) -> None:
    """Show one record. Any unique beginning of an id will do."""
    commit = console.repo.commit(revision) if revision else None
    actor = console.reader() if console.is_tool or not console.wants_json else None

    def read(output: Output, project: ProjectView) -> None:
        from git_agent.views.record_page import show

        show(id, commit, actor, output, project)

    answer_from_cache(console, read, "show", id, commit, actor)
