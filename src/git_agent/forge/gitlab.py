"""GitLab, where a status is a job in a pipeline."""

from functools import cached_property
from typing import Any

from git_agent.errors import CannotRun
from git_agent.forge.forge import Forge, PullRequest, Status, in_a_path
from git_agent.forge.names import SCHEDULE

_REVIEW_JOB = "git-agent-review"


class GitLab(Forge):
    name = "GitLab"
    rights = "the scope `api` and the role Developer or higher; CI_JOB_TOKEN cannot post"
    requests_space = "refs/merge-requests"
    edit_method = "PUT"

    def open_requests(self) -> list[PullRequest]:
        return list(map(_request, self._pages("merge_requests?state=opened&per_page=100")))

    def request(self, number: int) -> PullRequest:
        return _request(self._call("GET", f"merge_requests/{number}"))

    def set_status(self, commit: str, status: Status, request: PullRequest | None) -> str | None:
        """Put the status into the request's own pipeline.

        Anywhere else it makes a new pipeline, whose pass would stand in for jobs that never ran.
        """
        state = "success" if status.is_ok else "failed"
        body = {"name": status.context, "state": state, "description": status.description}
        found = self._call("GET", f"merge_requests/{request.number}") if request else {}
        if request and _request(found) != request:
            return "it changed during the review, so no status is set"
        pipeline, is_forks = found.get("head_pipeline"), False
        if pipeline and pipeline["project_id"] == found["project_id"]:
            commit, is_forks = pipeline["sha"], found["source_project_id"] != found["project_id"]
            body |= {"pipeline_id": pipeline["id"], "ref": pipeline["ref"]}
        elif pipeline:
            return "its pipeline ran in a fork, so no status is set; a Maintainer runs one here"
        is_unchecked = not pipeline or pipeline["status"] == "skipped"
        if status.is_ok and is_unchecked and self._needs_a_pipeline:
            return "no pipeline has run for it, so no pass is set; run one"
        only = f"&pipeline_id={pipeline['id']}" if pipeline else ""
        listed = self._pages(f"repository/commits/{commit}/statuses?per_page=100{only}")
        jobs = {one["name"]: one for one in sorted(listed, key=lambda one: one["id"])}
        newest = jobs.get(status.context, {})
        if (newest.get("status"), newest.get("description")) != (state, status.description):
            self._call("POST", f"statuses/{commit}", body)
        if status.is_ok and jobs.get(_REVIEW_JOB, {}).get("status") == "failed":
            if is_forks:  # A retry would run the fork's own configuration as the token's owner.
                return f"a Maintainer must run its job {_REVIEW_JOB} again"
            self._call("POST", f"jobs/{jobs[_REVIEW_JOB]['id']}/retry")
        return None

    def start_review(self, default_branch: str) -> None:
        refs = (default_branch, f"refs/heads/{default_branch}")
        for schedule in self._pages("pipeline_schedules?scope=active&per_page=100"):
            if schedule["description"] == SCHEDULE and schedule["ref"] in refs:
                self._call("POST", f"pipeline_schedules/{schedule['id']}/play")
                return
        raise CannotRun(f"{default_branch} has no pipeline schedule called `{SCHEDULE}`")

    def keeps_history(self, branch: str) -> bool:
        if rule := self._find(f"protected_branches/{in_a_path(branch)}"):
            return not rule["allow_force_push"]
        return bool((self._find(f"repository/branches/{in_a_path(branch)}") or {}).get("protected"))

    def requires_review(self, branch: str) -> bool:
        settings = self._settings
        is_pinned = "@" in (settings.get("ci_config_path") or "")
        can_be_skipped = settings.get("allow_merge_on_skipped_pipeline")
        return self._needs_a_pipeline and is_pinned and not can_be_skipped

    @property
    def _needs_a_pipeline(self) -> bool:
        return bool(self._settings.get("only_allow_merge_if_pipeline_succeeds", True))

    @cached_property
    def _settings(self) -> Any:
        return self._call("GET", "")

    def _comments_path(self, number: int) -> str:
        return f"merge_requests/{number}/notes"

    def _comment_path(self, number: int, id: int) -> str:
        return f"merge_requests/{number}/notes/{id}"

    def _is_our_comment(self, comment: Any) -> bool:
        return bool(comment["author"]["id"] == self._user_id)


def _request(found: Any) -> PullRequest:
    return PullRequest(int(found["iid"]), found["target_branch"], found["sha"] or "")
