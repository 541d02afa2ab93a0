"""Have a hosted forge judge its pull requests again after a no."""

from git_agent.git.default_branch import published_tip
from git_agent.git.repository import Repository

_PIPELINE_FOLDERS = (".github/workflows", ".gitea/workflows", ".gitlab")


def rerun_check(repo: Repository) -> list[str]:
    """Return a notice that the forge's check was not run again, if the remote has our pipeline.

    A vote on the board moves no ref of a pull request, so a green check stays green.
    """
    tree = repo.snapshot(published_tip(repo)).tree
    names = (name for folder in _PIPELINE_FOLDERS for name in tree.folder(folder).entries)
    if not any(name.startswith("git-agent") for name in names):
        return []
    return [
        "the forge's check could not be run again from here, so a pull request that has passed "
        "it can still be merged; run its git agent review job again, or close it"
    ]
