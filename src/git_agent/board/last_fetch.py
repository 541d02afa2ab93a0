"""When this clone last asked the remote for the board."""

from contextlib import suppress
from datetime import UTC, datetime

from git_agent.board.board import Board
from git_agent.git.repository import Repository
from git_agent.names import BOARD

_STAMP = "agent-board-fetched"


def note_fetch(repo: Repository) -> None:
    """Note the time, since git keeps none for a fetch that brings nothing."""
    with suppress(OSError), repo.shared_permissions():
        (repo.common_dir / _STAMP).touch()


def last_fetch(board: Board) -> datetime | None:
    """Return the time of our own last fetch, of a `git fetch` of the board, or of the clone."""
    repo = board.repo
    files = [repo.common_dir / _STAMP]
    wanted = f"branch '{BOARD}' of" if board.remote_tip else "branch '"
    for listing in {repo.git_dir / "FETCH_HEAD", repo.common_dir / "FETCH_HEAD"}:
        if listing.exists() and wanted.encode() in listing.read_bytes():
            files.append(listing)
    cloned = repo.common_dir / f"refs/remotes/{board.remote}/HEAD"
    found = [file for file in files if file.exists()] or [cloned] * cloned.exists()
    return max((datetime.fromtimestamp(file.stat().st_mtime, UTC) for file in found), default=None)
