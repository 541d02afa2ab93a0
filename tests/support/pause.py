"""Stopping a writer at an exact point, with a wrapper in front of the real git."""

import os
import select
import shutil
import subprocess
import sys
from dataclasses import dataclass

_WRAPPER = """#!/bin/sh
case " $* " in *" $COMMAND "*) [ "$WHEN" = before ] && "$STOP" ;; esac
"$REAL_GIT" "$@" || exit
case " $* " in *" $COMMAND "*) [ "$WHEN" = after ] && "$STOP" ;; esac
exit 0
"""
_STOP = """#!/bin/sh
mkdir "$0.once" 2>/dev/null || exit 0
echo $$ >"$0.reached"
read -r _ <"$0.resume"
"""
# These two are called by git itself, while it holds a lock.
_SMUDGE = '[ "$WHEN $COMMAND" = "inside read-tree" ] && "$STOP"; cat'
_TRANSACTION = """#!/bin/sh
[ "$WHEN $COMMAND $1" != "inside update-ref prepared" ] || "$STOP"
"""
_WITHOUT_A_CLOCK = """
import runpy, time
time.monotonic = lambda: 0.0
runpy.run_module("git_agent", run_name="__main__")
"""


def start_agent(repo, *args, env=None, stop_clock=False):
    """Start an interpreter that leads a process group. With its clock stopped, no wait ends."""
    return subprocess.Popen(
        [sys.executable, *(("-c", _WITHOUT_A_CLOCK) if stop_clock else ("-m", "git_agent")), *args],
        cwd=repo.path,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


@dataclass
class Paused:
    writer: subprocess.Popen
    git_group: int
    _resume: int

    def resume(self):
        os.write(self._resume, b"\n")
        output = self.writer.communicate()[0]
        return self.writer.returncode, output


def pause(repo, point, *args, stop_clock=False):
    """Run git agent up to a point such as `before read-tree`, `inside` or `after`."""
    folder = repo.path.parent / "pause"
    folder.mkdir()
    _script(folder / "git", _WRAPPER)
    _script(folder / "stop", _STOP)
    _script(repo.path / ".git/hooks/reference-transaction", _TRANSACTION)
    repo.write(".git/info/attributes", "WP-*.json filter=stop\n")
    repo.git("config", "filter.stop.smudge", _SMUDGE)
    reached, resume = (_fifo(folder / f"stop.{name}") for name in ("reached", "resume"))
    when, command = point.split()
    env = {
        "WHEN": when,
        "COMMAND": command,
        "STOP": str(folder / "stop"),
        "REAL_GIT": shutil.which("git"),
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
    }
    writer = start_agent(repo, *args, env=env, stop_clock=stop_clock)
    ready, _, _ = select.select([reached, writer.stdout], [], [])
    assert reached in ready, writer.communicate()[0]
    return Paused(writer, os.getpgid(int(os.read(reached, 20))), resume)


def _script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def _fifo(path):
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)
