"""`git agent deinit`: take the hooks and settings out of one repository."""

import shutil
from collections.abc import Iterator

from git_agent.board.board import Board
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.git import config
from git_agent.git.repository import Repository
from git_agent.hooks import install
from git_agent.hooks.status import CLIENT, SERVER, hook_statuses
from git_agent.names import BOARD, NOTIFY_KEY, ROOT
from git_agent.text import command, one_line


@operation("deinit")
def deinit_command(console: Console) -> None:
    """Remove the hooks and settings, and keep the records.

    It commits nothing, pushes nothing and deletes no key. `git agent init` brings the hooks back.
    """
    repo = console.repo
    has_push_hook = not any(one.problem for one in hook_statuses(repo, SERVER))
    names = SERVER if repo.is_bare else [*CLIENT, *(SERVER if has_push_hook else ())]
    done = install.uninstall(repo, names)
    removed = config.remove_section(repo, "agent")
    # A notification's address holds a secret.
    settings = [NOTIFY_KEY if one.startswith(f"{NOTIFY_KEY} ") else one for one in removed]
    done += (f"removed the setting {setting}" for setting in settings)
    shutil.rmtree(repo.common_dir / "agent-cache", ignore_errors=True)
    kept = list(_what_is_kept(repo))
    console.answer(
        {"notices": done, "settings": settings, "kept": kept}, map(one_line, done + kept)
    )


def _what_is_kept(repo: Repository) -> Iterator[str]:
    """Yield what is left, each with the way to remove it."""
    board = Board(repo)
    if repo.snapshot(repo.head()).is_initialized:
        remove = f"git rm -r :/{ROOT} && git commit"
        yield f"the records are kept; to remove them, and all else in {ROOT}: {remove}"
        server = command("hooks", "uninstall", "--server")
        yield f"the push hook refuses that, so first run this on the server: {server}"
        yield f"to take it out of the agents' files: {command('integrate', '--remove')}"
        yield "a CI job that runs git agent is yours to delete"
    if board.local_tip:
        yield f"the board is kept; to remove it here: git branch -D {BOARD}"
    if board.remote_tip:
        yield f"to remove the board for everyone: git push {board.remote} --delete {BOARD}"
