"""Review pull requests as the forge has them, and post each verdict there."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from git_agent.board.board import Board
from git_agent.board.layout import BINDING
from git_agent.board.remote import all_branches, fetch_board
from git_agent.board.trees import files_under
from git_agent.command.failure import as_agent_error
from git_agent.errors import AgentError, CannotRun
from git_agent.forge.api import Unavailable
from git_agent.forge.forge import Forge, PullRequest, Status
from git_agent.forge.names import context_for
from git_agent.git.default_branch import as_published, remote_of
from git_agent.git.repository import Repository
from git_agent.records.markdown import code_span
from git_agent.records.tree import File
from git_agent.review import markdown_summary, wording
from git_agent.review.merge_request import merge_request
from git_agent.review.review import Review, review
from git_agent.text import clip, counted

PATIENCE_SECONDS = 120
# GitHub's limit, 65,536, is the lowest. Bytes are never fewer than a forge's characters.
_COMMENT_BYTES = 60_000
_ROUNDS = 3


@dataclass
class Posted:
    """One pull request or commit, its verdict, and what the forge took of it."""

    target: str
    head: str
    request: PullRequest | None = None
    review: Review | None = None
    no_verdict: AgentError | None = None
    failure: AgentError | None = None
    """Why the status or the comment is not on the forge."""
    notices: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"request {self.request.number}" if self.request else f"commit {self.head[:7]}"

    @property
    def status(self) -> Status:
        """With no verdict it is a failure, so that an earlier pass does not stay."""
        if not (result := self.review):
            return Status(context_for(self.target), False, "There is no verdict; see the comment")
        facts = f"{counted(result.commits, 'commit')}, {wording.tally(result.annotations)}"
        verdict = "May merge" if result.is_ok else "May not merge"
        return Status(context_for(self.target), result.is_ok, f"{verdict}: {facts}")

    @property
    def comment(self) -> str:
        if self.review:
            lines = "\n".join(markdown_summary.render(self.review)).split("\n")
        else:
            cause = self.no_verdict.cause if self.no_verdict else ""
            lines = ["## There is no verdict", "", code_span(clip(cause, 1_000))]
        return "\n".join([*_fitted(lines), "", f"Reviewed at {self.head}."])

    def as_json(self) -> dict[str, object]:
        error = self.failure or self.no_verdict
        return {
            "request": self.request.number if self.request else None,
            "target": self.target,
            "head": self.head,
            "ok": self.status.is_ok,
            "posted": self.failure is None,
            "error": error.as_json() if error else None,
            "notices": self.notices,
        }


def of_requests(requests: Sequence[PullRequest]) -> list[Posted]:
    return [Posted(one.target, one.head, one) for one in requests]


def of_a_commit(repo: Repository, forge: Forge, target: str, head: str) -> list[Posted]:
    """Return the open requests that a commit stands for or, as in a merge queue, just itself."""
    requests = [one for one in forge.open_requests() if one.target == target]
    if own := [one for one in requests if one.head == head]:
        return of_requests(own)
    # CI often checks out the forge's trial merge, which unlike a queued one is on no branch.
    # GitHub would prefer a status there to a later one on the head.
    is_on_a_branch = head in as_published(repo)[1].values()
    merged = None if is_on_a_branch else repo.find_commit(f"{head}^2")
    return of_requests([one for one in requests if one.head == merged]) or [Posted(target, head)]


def post(repo: Repository, forge: Forge, changes: Sequence[Posted], default: str | None) -> None:
    """Judge and post each change. One that fails does not hold up the others.

    A vote may land meanwhile, and the review that it starts may finish before this one. So the
    verdicts are posted again until no new vote has come.
    """
    numbers = [one.request.number for one in changes if one.request]
    heads = [f"+{ref}*:{ref}*" for n in numbers for ref in [f"{forge.requests_space}/{n}/head"]]
    votes = _votes(fetch_board(repo, all_branches(remote_of(repo)), *heads))
    for _ in range(_ROUNDS):
        for change in changes:
            _judge(repo, change, default)
            change.failure = None
            with _noting_failure(change):
                notice = forge.set_status(change.head, change.status, change.request)
                change.notices = [notice] if notice else []
        counted_votes, votes = votes, _votes(fetch_board(repo))
        if votes == counted_votes:
            break
    else:
        for change in changes:
            change.notices.append("votes kept arriving, and the last of them are not counted")
    for change in changes:
        if change.request:
            with _noting_failure(change):
                forge.keep_comment(change.request.number, change.comment)


def _votes(board: Board) -> set[File]:
    return {file for kind in BINDING for file in files_under(board.binding.folder(kind))}


def _judge(repo: Repository, change: Posted, default: str | None) -> None:
    change.review = change.no_verdict = None
    try:
        if not re.fullmatch("[0-9a-f]{40,64}", change.head):
            raise CannotRun("the forge names no commit for it")
        into = f"refs/heads/{change.target}"
        change.review = review(merge_request(repo, f"..{change.head}", into, default))
    except Exception as error:  # One request must not keep a no from reaching the others.
        change.no_verdict = as_agent_error(error)


@contextmanager
def _noting_failure(change: Posted) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except AgentError as error:
        change.failure = change.failure or error


def _fitted(lines: Sequence[str]) -> Iterator[str]:
    """Yield whole lines up to the limit. Half a line could leave a user's text unescaped."""
    room, is_fenced = _COMMENT_BYTES, False
    for line in lines:
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            yield from ["```"] * is_fenced
            yield from ("", "The rest is too long for a comment. `git agent review` prints it.")
            return
        is_fenced ^= line.startswith("```")
        yield line
