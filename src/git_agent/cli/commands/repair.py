from git_agent.actions.repair import repair
from git_agent.actions.session import Session
from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.mending import dry_run_option, report
from git_agent.cli.writing import actor_option


@command("repair")
@dry_run_option
@actor_option
def main(console: Console, is_dry: bool, actor: str | None) -> None:
    """Return illegally changed files to their last legal content.

    It makes one commit and rewrites no history. The code, valid votes and later legal steps stay.
    """
    report(console, repair(Session(console.repo, actor), is_dry=is_dry), "repair", is_dry=is_dry)
