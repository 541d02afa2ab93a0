"""Gitea, and its fork Forgejo."""

from fnmatch import fnmatchcase
from typing import Any

from git_agent.forge.github import GitHubLike
from git_agent.forge.names import context_for


class Gitea(GitHubLike):
    name = "Gitea"
    rights = "write access, and the scopes write:repository, write:issue and read:user"

    def keeps_history(self, branch: str) -> bool:
        return bool(self._branch(branch).get("protected"))

    def requires_review(self, branch: str) -> bool:
        rule = self._branch(branch)
        patterns = rule.get("enable_status_check") and rule["status_check_contexts"]
        # `*` alone is met by any one status, so ours could be left out.
        named = (one for one in patterns or () if one.startswith("git-agent"))
        return any(fnmatchcase(context_for(branch), one) for one in named)

    def _statuses(self, commit: str) -> Any:
        return self._call("GET", f"commits/{commit}/status?limit=50")["statuses"] or ()
