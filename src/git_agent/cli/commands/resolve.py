from git_agent.actions.resolve import resolve
from git_agent.actions.session import Session
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.mending import dry_run_option, report
from git_agent.cli.writing import actor_option


@command("resolve")
@dry_run_option
@actor_option
def main(console: Console, is_dry: bool, actor: str | None) -> None:
    """Settle records that two branches changed.

    While a merge, rebase, cherry-pick or am is stopped, it stages the settled records and leaves
    the code to you. Afterwards, it commits any step that the merge left due, such as closing a
    decision whose votes were cast in parallel.
    """
    report(console, resolve(Session(console.repo, actor), is_dry=is_dry), "resolve", is_dry=is_dry)
