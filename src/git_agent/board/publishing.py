"""Changing the board. A push against the expected tip is the only coordination between clones."""

import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from git_agent.board.board import Board
from git_agent.board.draft import BoardDraft
from git_agent.board.entries import Claim, QuestionCopy
from git_agent.board.remote import fetch_board
from git_agent.errors import CannotRun
from git_agent.git import transfer
from git_agent.git.default_branch import published_tip
from git_agent.git.lock import locked
from git_agent.git.refs import move_ref, set_ref
from git_agent.git.repository import Repository
from git_agent.git.tips import worktrees
from git_agent.names import BOARD, BOARD_REF
from git_agent.records.vote import Vote
from git_agent.text import command, one_line

T = TypeVar("T")
_LOCK = "agent-board.flock"
_ATTEMPTS = 200
_ATTEMPTS_AT_ONE_TIP = 4
_LONGEST_PAUSE_SECONDS = 5


class Sharing(Enum):
    IF_PUBLISHED = auto()
    """Push only if the remote has a board already."""
    PUBLISH = auto()
    """Push, and make the remote's board if there is none. For a command that plainly publishes."""
    REQUIRED = auto()
    """As `PUBLISH`, but raise `CannotRun` and keep nothing if the push does not land."""


@dataclass(frozen=True)
class BoardOutcome(Generic[T]):
    value: T
    """What the edit returned on the attempt that counted."""
    commit: str | None
    """None if the board held it all already."""
    is_shared: bool
    """Whether the remote's board now holds everything."""
    obstacle: str | None = None
    """Why a push that was due did not land. The change is kept on the local branch."""
    lost_claims: Sequence[Claim] = ()
    """Other branches' claims, which reached the remote before one that was made here offline."""

    @property
    def notices(self) -> list[str]:
        lost = [
            f"{claim.id} is held by {claim.actor} on {claim.branch}, whose claim was shared first"
            for claim in self.lost_claims
        ]
        unshared = f"not yet shared, since {self.obstacle}; {command('sync')} tries again"
        return [one_line(notice) for notice in (*lost, *([unshared] if self.obstacle else []))]


class _NotShared(Exception):
    """The remote cannot be reached, or refuses the push."""


def change_board(
    repo: Repository,
    edit: Callable[[BoardDraft], T],
    sharing: Sharing,
    *,
    is_fetched: bool = False,
) -> BoardOutcome[T]:
    """Apply an edit to the present board, and again after each lost race, until it lands.

    The edit may raise, or choose differently each time. It must change nothing but the draft.
    A command that has just fetched the board says so, which saves the first fetch.
    """
    with locked(repo, repo.common_dir / _LOCK):
        obstacle = None
        try:
            if outcome := _share(Board(repo) if is_fetched else _fetch(repo), edit, sharing):
                return outcome
        except _NotShared as failure:
            obstacle = str(failure)
        board = Board(repo)
        if obstacle and sharing is Sharing.REQUIRED:
            cause = f"the board on {board.remote} must record this, and {obstacle}"
            raise CannotRun(cause, f"run it where git can push to the branch {BOARD}")
        value, commit = _change_locally(board, edit)
        is_due = sharing is not Sharing.IF_PUBLISHED or board.is_published
        return BoardOutcome(value, commit, False, obstacle if is_due else None)


def add_votes(
    repo: Repository,
    votes: Iterable[Vote | QuestionCopy],
    sharing: Sharing,
    edit: Callable[[BoardDraft], None] = lambda _: None,
    *,
    is_fetched: bool = False,
) -> BoardOutcome[None]:
    """Publish votes and their questions, with an edit's changes. They are kept locally first."""
    with locked(repo, repo.common_dir / _LOCK):
        _change_locally(Board(repo), lambda draft: draft.put(*votes))
    return change_board(repo, edit, sharing, is_fetched=is_fetched)


def _change_locally(board: Board, edit: Callable[[BoardDraft], T]) -> tuple[T, str | None]:
    draft = BoardDraft(board)
    value = edit(draft)
    if commit := draft.commit_locally():
        move_ref(board.repo, BOARD_REF, board.local_tip, commit, "git agent: change the board")
    return value, commit


def _share(
    board: Board, edit: Callable[[BoardDraft], T], sharing: Sharing
) -> BoardOutcome[T] | None:
    """Push the edit until it lands. Return None if no push is due."""
    repo, remote, failures_at_this_tip = board.repo, board.remote, 0
    if not remote or (sharing is Sharing.IF_PUBLISHED and not board.is_published):
        return None
    if not board.remote_tip and not published_tip(repo):
        # A forge makes the first branch that it is given the default one.
        raise _NotShared(f"the default branch has not been pushed to {remote}")
    for attempt in range(_ATTEMPTS):
        began, draft = time.monotonic(), BoardDraft(board)
        value = edit(draft)
        commit = draft.commit_to_share() or (None if board.remote_tip else board.local_tip)
        outcome = BoardOutcome(value, commit, True, None, board.lost_claims)
        refusal = commit and transfer.try_push(repo, remote, BOARD, commit, board.remote_tip)
        if not commit or not refusal:
            _finish(board, commit)
            return outcome
        # Racers that pause for different times, in step with this machine's speed, stop meeting.
        longest = min((time.monotonic() - began) * 2**attempt, _LONGEST_PAUSE_SECONDS)
        time.sleep(random.uniform(0, longest))
        latest = _fetch(repo)
        if latest.remote_tip and repo.is_ancestor(commit, latest.remote_tip):
            _finish(latest, None)  # Only the reply was lost.
            return outcome
        has_moved = latest.remote_tip != board.remote_tip
        failures_at_this_tip = 0 if has_moved else failures_at_this_tip + 1
        if failures_at_this_tip >= (_ATTEMPTS_AT_ONE_TIP if transfer.is_busy(refusal) else 1):
            raise _NotShared(f"the push to {remote} failed: {refusal}")
        board = latest
    raise _NotShared(f"someone else pushed first, {_ATTEMPTS} times in a row")


def _fetch(repo: Repository) -> Board:
    try:
        return fetch_board(repo)
    except transfer.Unreachable as failure:
        raise _NotShared(failure.cause) from None


def _finish(board: Board, pushed: str | None) -> None:
    """Note the new tip, and remove the local branch, which has nothing of its own any more."""
    repo = board.repo
    if pushed:  # Git does this only if the remote's refspecs cover the board.
        set_ref(repo, board.tracking_ref, pushed, "update by push")
    Board(repo).recall_earlier_tips()
    if board.local_tip and all(one.ref != BOARD_REF for one in worktrees(repo)):
        move_ref(repo, BOARD_REF, board.local_tip, None, "git agent: share the board")
