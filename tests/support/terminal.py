"""Running git agent on a real terminal, and answering its prompts."""

import os
import pty
import re
import select
import sys

from support.process import HUNG_SECONDS, Result

# Progress is drawn only when the machine is slow, and then erased.
_PROGRESS = re.compile(r"(\r[^\r\n]*: \d+% \(\d+/\d+\))+\r\x1b\[K")


def converse(repo, arguments, *replies, env=None):
    """Each reply is a prompt to wait for, and the line to type once it has appeared."""
    child, screen = pty.fork()
    if child == 0:
        try:
            os.chdir(repo.path)
            command = [sys.executable, "-m", "git_agent", *map(str, arguments)]
            os.execve(sys.executable, command, {**os.environ, "NO_COLOR": "1", **(env or {})})
        finally:
            os._exit(99)
    seen, start, pending = b"", 0, list(replies)
    try:
        while chunk := _read(screen, seen):
            seen += chunk
            if pending and pending[0][0].encode() in seen[start:]:
                os.write(screen, f"{pending.pop(0)[1]}\n".encode())
                start = len(seen)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    finally:
        os.close(screen)
    assert not pending, f"never asked: {pending[0][0]}\n{seen.decode()}"
    return Result(code, _PROGRESS.sub("", seen.decode()).replace("\r\n", "\n"), "")


def _read(screen, seen):
    assert select.select([screen], [], [], HUNG_SECONDS)[0], f"it waits after:\n{seen}"
    try:
        return os.read(screen, 4096)
    except OSError:  # how Linux says that the other side has closed
        return b""
