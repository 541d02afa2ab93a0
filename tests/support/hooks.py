"""Other people's hooks, and telling whether ours are in force."""

import os
import shutil

SPY = '#!/bin/sh\n{ echo "${0##*/} $*"; cat; } >>"$HOME/calls"\nexit "${SPY_EXIT:-0}"\n'
"""Notes its name, arguments and input in ~/calls."""


def write_hook(path, text=SPY, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def calls(home):
    """What the spies have noted since the last look."""
    file = home / "calls"
    lines = file.read_text().splitlines() if file.exists() else []
    file.unlink(missing_ok=True)
    return lines


def commit_nothing(repo, message="chore: nothing", code=0, env=None):
    return repo.git("commit", "--allow-empty", "-m", message, code=code, env=env)


def refuses_a_lie(repo, env=None):
    lie = "chore: lie\n\nAgent-Decision: D-none open -> approved by ana@example.com"
    result = commit_nothing(repo, lie, code=None, env=env)
    return result.code != 0 and result.rules == {"false-trailer"}


def contents(*folders):
    """Every byte, mode and link below some folders."""

    def describe(path):
        if path.is_symlink():
            return path.readlink()
        return path.stat().st_mode, path.is_file() and path.read_bytes()

    return {path: describe(path) for folder in folders for path in folder.rglob("*")}


def only_git_on_path(folder):
    """As a GUI client might run it."""
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return {"PATH": os.fspath(folder)}
