"""Fetching the board, together with the default branch whose policy it is read by."""

from collections.abc import Sequence
from contextlib import suppress

from git_agent.board.board import Board
from git_agent.board.last_fetch import note_fetch
from git_agent.errors import CannotRun
from git_agent.git import default_branch, transfer
from git_agent.git.repository import Repository
from git_agent.names import BOARD_REF, PRIVATE_REFS

_REMOTE_HEAD = f"{PRIVATE_REFS}remote-HEAD"


def fetch_board(repo: Repository, *refspecs: str) -> Board:
    """Fetch the board and the default branch in one request, and return the board.

    Raise `Unreachable` if the remote does not answer. With no remote, do nothing.
    """
    _fetch(Board(repo), refspecs)
    return Board(repo)


def fetch_for_a_gate(repo: Repository) -> None:
    """As `fetch_board`, and refuse to go on with a default branch that the remote has dropped."""
    board = Board(repo)
    if not _fetch(board, ()) and default_branch.published_tip(repo):
        cause = f"{board.remote} no longer has the default branch, and its HEAD names no other"
        raise CannotRun(cause, f"git fetch --prune; git config {default_branch.SETTING} BRANCH")


def fetch_only_the_board(board: Board) -> None:
    if board.remote:
        board.recall_earlier_tips()
        transfer.fetch_branches(board.repo, board.remote, [], [_refspec(board)])


def latest_board(repo: Repository) -> Board:
    """Return the board, after asking the remote whether it has one by now."""
    if not Board(repo).is_published:
        with suppress(transfer.Unreachable):
            fetch_only_the_board(Board(repo))
    return Board(repo)


def fetch_questions(repo: Repository, *refspecs: str, seconds: float | None = None) -> str | None:
    """Fetch the board, every branch and `refspecs`. Return why not, if that fails."""
    if name := Board(repo).remote:
        try:
            fetch_with_board(repo, name, all_branches(name), *refspecs, seconds=seconds)
        except transfer.Unreachable as error:
            return error.cause
    return None


def fetch_with_board(
    repo: Repository, remote: str, *refspecs: str, seconds: float | None = None
) -> None:
    """Fetch a remote as git is set to. If it has the board, also fetch that and `refspecs`."""
    board = Board(repo)
    more = [_refspec(board), *refspecs] if remote == board.remote else []
    if more:
        board.recall_earlier_tips()
    transfer.fetch(repo, remote, seconds, more)
    if more:
        note_fetch(repo)


def all_branches(remote: str) -> str:
    return f"+refs/heads/*:refs/remotes/{remote}/*"


def _fetch(board: Board, refspecs: Sequence[str]) -> bool:
    """Return whether the default branch here is now the remote's."""
    repo, remote = board.repo, board.remote
    if not remote:
        return True
    board.recall_earlier_tips()  # The fetch may bring a rewind or a deletion.
    name, _ = default_branch.name_and_tips(repo, remote)
    patterns = (_refspec(board), f"+HEAD*:{_REMOTE_HEAD}*", *refspecs)
    tips = transfer.fetch_branches(repo, remote, [name] if name else [], patterns)
    note_fetch(repo)
    head = repo.refs(_REMOTE_HEAD).get(_REMOTE_HEAD)
    is_confirmed = name and tips.get(name) == head and default_branch.is_declared(repo, name)
    if not head or is_confirmed or repo.setting(default_branch.SETTING):
        return bool(tips)
    return transfer.follow_head(repo, remote) or bool(tips)


def _refspec(board: Board) -> str:
    """Return a pattern, which may match nothing, where a plain name would fail the whole fetch."""
    return f"+{BOARD_REF}*:{board.tracking_ref}*"
