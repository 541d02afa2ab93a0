"""Have a hosted forge review its pull requests again after a vote."""

from git_agent.errors import AgentError
from git_agent.forge.connect import connect
from git_agent.forge.location import KIND_SETTING, locate
from git_agent.forge.names import REVIEW_FILES
from git_agent.git.default_branch import as_published
from git_agent.git.repository import Repository

_PATIENCE_SECONDS = 5


def rerun_check(repo: Repository, *, is_a_no: bool) -> list[str]:
    """Start the forge's review job, and return notices that say whether that worked.

    A vote on the board moves no ref of a pull request, so the forge does nothing by itself.
    """
    default, _ = as_published(repo)
    tree = repo.snapshot(default.tip if default else None).tree
    if not default or not (any(map(tree.file, REVIEW_FILES)) or repo.setting(KIND_SETTING)):
        return []
    until = "a pull request that has passed can still be merged"
    try:
        forge = connect(locate(repo), _PATIENCE_SECONDS)
        forge.start_review(default.name)
    except AgentError as error:
        effect = until if is_a_no else "a pull request that waits for this vote stays red"
        return [
            f"the forge's check could not be run again from here: {error.cause}",
            f"until its next run, {effect}; start git agent's review on the forge's CI page",
            *([f"to have a vote start it: {'; '.join(error.hints)}"] if error.hints else []),
        ]
    started = f"{forge.name} will review the open pull requests again"
    return [f"{started}; until then, {until}" if is_a_no else started]
