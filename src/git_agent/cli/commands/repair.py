from git_agent.actions.draft import Outcome
from git_agent.actions.repair import repair
from git_agent.actions.session import Session
from git_agent.cli.framework import command
from git_agent.cli.writing import writes


@command("repair")
@writes
def main(session: Session) -> Outcome:
    """Return illegally changed files to their last legal content."""
    return repair(session)
