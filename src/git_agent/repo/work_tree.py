"""The code as it lies on disk, and commands that run on it."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from git_agent.records.snapshot import Snapshot
from git_agent.repo.repository import Repository


def snapshot_of_work_tree(repo: Repository) -> Snapshot:
    """With untracked files, since a command sees them too. The user's index is only copied."""
    index = Path(repo.git.environment.get("GIT_INDEX_FILE", repo.git_dir / "index"))
    with tempfile.TemporaryDirectory() as scratch:
        if index.exists():
            shutil.copy2(index, scratch + "/index")
        git = repo.git.with_variables(GIT_INDEX_FILE=scratch + "/index")
        git.run("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "-A", "--sparse")
        return repo.snapshot(git.run("write-tree"))


def run_command(repo: Repository, command: str, seconds: float, output: int) -> int | None:
    """A shell command's exit code, or None if time ran out. `output` is a file descriptor."""
    git = repo.git.elsewhere(repo.require_work_tree())
    process = subprocess.Popen(
        ["sh", "-c", command],
        cwd=git.directory,
        env=git.environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        start_new_session=True,
    )
    try:
        return shell_exit_code(process.wait(seconds))
    except subprocess.TimeoutExpired:
        return None
    finally:
        # The whole group, so that no child outlives its time limit.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def shell_exit_code(returncode: int) -> int:
    """Python reports a death by signal N as -N, and shells as 128 + N."""
    return returncode if returncode >= 0 else 128 - returncode
