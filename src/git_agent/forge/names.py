"""The names by which a forge, our pipelines and our commands find each other."""

WORKFLOW = "git-agent-review.yml"
WORKFLOW_FOLDERS = (".forgejo/workflows", ".gitea/workflows", ".github/workflows")
"""Forgejo reads only the first of these that exists, and Gitea the first of the last two."""
GITLAB_JOBS = ".gitlab/git-agent.yml"
REVIEW_FILES = (*(f"{folder}/{WORKFLOW}" for folder in WORKFLOW_FOLDERS), GITLAB_JOBS)
SCHEDULE = "git agent"
"""The description of GitLab's pipeline schedule that reviews every open merge request."""


def context_for(target: str) -> str:
    """Return the name of our status. A status belongs to a commit, so it names the target."""
    return f"git-agent/review/{target}"
