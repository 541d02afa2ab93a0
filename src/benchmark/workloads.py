"""The work that is timed in one project."""

import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

from benchmark.floors import unit
from benchmark.projects import REQUEST, decision_id
from benchmark.timing import Job, run

_CACHE = ".git/agent-cache"
READS = {
    "list": ["list"],
    "status": ["status"],
    "show": ["show", decision_id(1)],
    "inbox": ["inbox"],
    "search": ["search", "postgres", "-n", "20"],
    "log --json": ["log", "--json"],
}


def everyday(source: Path, scratch: Path) -> dict[str, Job]:
    """Each kind of write gets a copy of its own, so that none changes what another reads."""
    run(source, "git", "agent", *READS["search"])  # This fills the cache.
    reader, writer, both = (copy(source, scratch / name) for name in ("reader", "writer", "both"))
    jobs = {"F": unit(reader), "-h": _agent(reader, "-h"), "write": Job(REQUEST, writer)}
    for name, words in READS.items():
        jobs[name] = _agent(reader, *words)
        after = replace(_agent(both, *words), before=lambda: run(both, *REQUEST))
        jobs[f"{name} after a write"] = after
    return jobs


def hooks(source: Path, scratch: Path) -> dict[str, Job]:
    pusher, hooked, unhooked, guarded, server = (
        copy(source, scratch / name)
        for name in ("pusher", "hooked", "unhooked", "guarded", "server.git")
    )
    run(hooked, "git", "agent", "hooks", "install")
    run(server, "git", "agent", "hooks", "install", "--server")
    run(pusher, *REQUEST)
    old, new = run(pusher, "git", "rev-parse", "HEAD~", "HEAD").split()
    # The server gets the commit's objects and no ref to it, as in the middle of a push.
    run(server, "git", "fetch", pusher, "main")
    return {
        "unguarded command": _unguarded_command(guarded),
        "commit": _ordinary_commit(unhooked),
        "hooked commit": _ordinary_commit(hooked),
        "push hook": Job(["hooks/pre-receive"], server, f"{old} {new} refs/heads/main\n"),
    }


def replays(source: Path) -> dict[str, Job]:
    def forget() -> None:
        shutil.rmtree(source / _CACHE, ignore_errors=True)

    return {
        "git log --raw": Job(["git", "log", "--raw"], source),
        "verify": _agent(source, "verify"),
        "first read": replace(_agent(source, "list"), before=forget),
    }


def after_a_long_past(source: Path, scratch: Path) -> dict[str, Job]:
    """`review` judges a branch with one commit of code and one request."""
    repo = copy(source, scratch / "reviewed")
    run(repo, "git", "switch", "--create", "topic")
    _ordinary_commit(repo).time()
    run(repo, *REQUEST)
    return {
        "git rev-list --count": Job(["git", "rev-list", "--count", "HEAD"], repo),
        "verify": _agent(repo, "verify"),
        "review": _agent(repo, "review"),
    }


def _agent(repo: Path, *words: str) -> Job:
    return Job(["git", "agent", *words], repo)


def copy(source: Path, clone: Path) -> Path:
    run(source, "git", "clone", *(["--bare"] if clone.suffix == ".git" else []), source, clone)
    run(clone, "git", "remote", "remove", "origin")
    if clone.suffix != ".git" and (source / _CACHE).exists():  # Each would build the same one.
        shutil.copytree(source / _CACHE, clone / _CACHE)
    return clone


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
