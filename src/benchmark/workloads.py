"""The work that is timed in one project."""

import json
import shutil
import sys
import time
from pathlib import Path

from benchmark.floors import floors
from benchmark.projects import REQUEST, decision_id
from benchmark.timing import Job, run

READS = ("list", "status", "show", "log", "log -n 20")


def quick(source: Path, scratch: Path) -> dict[str, Job]:
    """Each kind of write gets a copy of its own, so that none changes what another reads."""
    reader, writer, hooked, unhooked, server = (
        _copy(source, scratch / name)
        for name in ("reader", "writer", "hooked", "unhooked", "server.git")
    )
    run(hooked, "git", "agent", "hooks", "install")
    run(server, "git", "agent", "hooks", "install", "--server")
    run(writer, *REQUEST)
    old, new = run(writer, "git", "rev-parse", "HEAD~", "HEAD").split()
    # The server gets the commit's objects and no ref to it, as in the middle of a push.
    run(server, "git", "fetch", writer, "main")
    jobs = {
        "python": Job([sys.executable, "-c", "pass"], reader),
        "unguarded command": _unguarded_command(_copy(source, scratch / "guarded")),
        "commit": _ordinary_commit(unhooked),
        "hooked commit": _ordinary_commit(hooked),
        "write": Job(REQUEST, writer),
        "list after a write": Job(["git", "agent", "list"], writer),
        "push hook": Job(["hooks/pre-receive"], server, f"{old} {new} refs/heads/main\n"),
    }
    for read in READS:
        which = [decision_id(1)] if read == "show" else []
        jobs[read] = Job(["git", "agent", *read.split(), *which], reader)
    return jobs | dict(floors(reader))


def slow(source: Path, signed: Path) -> dict[str, Job]:
    def forget() -> None:
        shutil.rmtree(source / ".git/agent-cache", ignore_errors=True)

    return {
        "git log --raw": Job(["git", "log", "--raw"], source),
        "verify": Job(["git", "agent", "verify"], source),
        "signed verify": Job(["git", "agent", "verify"], signed),
        "first read": Job(["git", "agent", "list"], source, before=forget),
    }


def _copy(source: Path, copy: Path) -> Path:
    run(source, "git", "clone", *(["--bare"] if copy.suffix == ".git" else []), source, copy)
    run(copy, "git", "remote", "remove", "origin")
    return copy


def _unguarded_command(repo: Path) -> Job:
    """Return the pre-shell hook's job on a line that shares a word with a guard."""
    with (repo / ".agent/policy.toml").open("a") as policy:
        policy.write('\n[[guard]]\ncommands = ["terraform apply*", "npm publish*"]\n')
    run(repo, "git", "commit", "--all", "--message", "chore: guard two commands")
    event = json.dumps({"tool_name": "Bash", "tool_input": {"command": "npm test"}})
    return Job(["git", "agent", "hook", "pre-shell", "--client", "claude"], repo, event)


def _ordinary_commit(repo: Path) -> Job:
    def stage() -> None:
        (repo / "notes.txt").write_text(f"{time.time_ns()}\n")
        run(repo, "git", "add", "notes.txt")

    return Job(["git", "commit", "-m", "feat: an ordinary change"], repo, before=stage)
