"""Read the code as it is on disk, and run commands on it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from git_agent.git.repository import Repository
from git_agent.records.snapshot import Snapshot

_GRACE_SECONDS = 2
_POLL_SECONDS = 0.05


def snapshot_of_work_tree(repo: Repository, *, untracked: bool = True) -> Snapshot:
    """Return the files on disk, less the ignored ones. The user's index is only copied."""
    index = Path(repo.git.environment.get("GIT_INDEX_FILE", repo.git_dir / "index"))
    with tempfile.TemporaryDirectory() as scratch:
        if index.exists():
            shutil.copy2(index, scratch + "/index")
        git = repo.git.with_variables(GIT_INDEX_FILE=scratch + "/index")
        add = ("add", "--all" if untracked else "--update", "--sparse")
        git.run("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", *add)
        return repo.snapshot(git.run("write-tree"))


def run_command(
    repo: Repository, command: str, seconds: float, output: int, check_canceled: Callable[[], None]
) -> int | None:
    """Run a shell command, and return its exit code, or None if time ran out.

    `output` is a file descriptor.
    """
    git = repo.git.elsewhere(repo.require_work_tree())
    deadline = time.monotonic() + seconds
    with _postponing_signals() as arrived:
        process = subprocess.Popen(
            ["sh", "-c", command],
            cwd=git.directory,
            env=git.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=None if output in (1, 2) else output,
            start_new_session=True,
        )
        try:
            while not arrived and time.monotonic() < deadline:
                check_canceled()
                with suppress(subprocess.TimeoutExpired):
                    return shell_exit_code(process.wait(_POLL_SECONDS))
            return None
        finally:
            _stop_group(process)


def _stop_group(process: "subprocess.Popen[bytes]") -> None:
    """Stop a command and its children, after a moment in which they may clean up."""
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_GRACE_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def _postponing_signals() -> Iterator[list[int]]:
    """Collect the signals that would end us, and exit for them at the end of the block.

    The command has a session of its own, so exiting at once, even inside Popen, would orphan it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    defaults = (signal.SIG_DFL, signal.default_int_handler)
    fatal = [one for one in endings if signal.getsignal(one) in defaults]
    arrived: list[int] = []
    usual = {one: signal.signal(one, lambda number, _: arrived.append(number)) for one in fatal}
    try:
        yield arrived
    finally:
        for one, handler in usual.items():
            signal.signal(one, handler)
        if arrived:
            sys.exit(shell_exit_code(-arrived[0]))


def shell_exit_code(returncode: int) -> int:
    """Return an exit code as a shell reports it.

    Python reports a death by signal N as -N, and shells as 128 + N.
    """
    return returncode if returncode >= 0 else 128 - returncode
