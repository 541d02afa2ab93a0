"""GitHub, and the part of its API that Gitea shares."""

from functools import cached_property
from typing import Any

from git_agent.forge.api import ApiError
from git_agent.forge.forge import Forge, PullRequest, Status, in_a_path
from git_agent.forge.names import WORKFLOW, context_for


class GitHubLike(Forge):
    def open_requests(self) -> list[PullRequest]:
        return list(map(_request, self._pages("pulls?state=open&per_page=100&limit=50")))

    def request(self, number: int) -> PullRequest:
        return _request(self._call("GET", f"pulls/{number}"))

    def set_status(self, commit: str, status: Status, request: PullRequest | None) -> None:
        state = "success" if status.is_ok else "failure"
        ours = (one for one in self._statuses(commit) if one["context"] == status.context)
        newest: dict[str, Any] = next(ours, {})
        said = (newest.get("state") or newest.get("status"), newest.get("description"))
        # GitHub takes only 1,000 for one commit and context.
        if said != (state, status.description) or not self._is_ours(newest.get("creator")):
            body = {"context": status.context, "state": state, "description": status.description}
            self._call("POST", f"statuses/{commit}", body)

    def start_review(self, default_branch: str) -> None:
        body = {"ref": f"refs/heads/{default_branch}"}
        self._call("POST", f"actions/workflows/{WORKFLOW}/dispatches", body)

    def _statuses(self, commit: str) -> Any:
        """Return a commit's recent statuses, the newest of each context first."""
        return self._call("GET", f"commits/{commit}/statuses?per_page=100")

    def _is_our_comment(self, comment: Any) -> bool:
        return self._is_ours(comment["user"])

    def _is_ours(self, user: Any) -> bool:
        return bool(user) and user["id"] == self._user_id

    def _branch(self, name: str) -> Any:
        return self._find(f"branches/{in_a_path(name)}") or {}


class GitHub(GitHubLike):
    name = "GitHub"
    rights = "`statuses: write` and `pull-requests: write`, or `actions: write` to start a review"

    def keeps_history(self, branch: str) -> bool:
        if {"non_fast_forward", "deletion"} <= {rule["type"] for rule in self._rules(branch)}:
            return True
        classic = self._classic_protection(branch).get("enabled") and self._call(
            "GET", f"branches/{in_a_path(branch)}/protection"
        )
        allowed = ("allow_force_pushes", "allow_deletions")
        return bool(classic) and not any(classic[one]["enabled"] for one in allowed)

    def requires_review(self, branch: str) -> bool:
        rules = (one for one in self._rules(branch) if one["type"] == "required_status_checks")
        checks = (check for one in rules for check in one["parameters"]["required_status_checks"])
        classic = self._classic_protection(branch).get("required_status_checks", {})
        required = [*(one["context"] for one in checks), *classic.get("contexts", ())]
        return context_for(branch) in required

    def _rules(self, branch: str) -> list[Any]:
        return list(self._pages(f"rules/branches/{in_a_path(branch)}?per_page=100"))

    def _classic_protection(self, branch: str) -> Any:
        return self._branch(branch).get("protection", {})

    def _is_ours(self, user: Any) -> bool:
        return bool(user) and user["type"] == "Bot" if self._is_an_app else super()._is_ours(user)

    @cached_property
    def _is_an_app(self) -> bool:
        """Whether the token is a job's or another app's. Those may not ask who they are."""
        try:
            return not self._user_id
        except ApiError as error:
            if error.status != 403:
                raise
            return True


def _request(pull: Any) -> PullRequest:
    return PullRequest(int(pull["number"]), pull["base"]["ref"], pull["head"]["sha"])
