"""Fetching and pushing, with the user's own credentials."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from git_agent.errors import CannotRun, Refused
from git_agent.repo.git import as_text
from git_agent.repo.repository import Repository
from git_agent.repo.target import TipMoved

# FETCH_HEAD is left alone, since a `git pull` of the user's may be about to read it.
_FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules")
_PUSH = ("push", "--porcelain", "--no-follow-tags", "--no-recurse-submodules")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Unreachable(CannotRun):
    def __init__(self, verb: str, remote: str, why: str) -> None:
        hint = f"try git {verb} {remote} in a terminal, where it can ask for credentials"
        super().__init__(f"git {verb} {remote} failed: {why}", hint)


def remotes(repo: Repository) -> list[str]:
    return repo.git.run("remote").split()


def fetch(repo: Repository, remote: str, seconds: float | None = None) -> None:
    code, _, errors = _run(repo, [*_FETCH, "--", remote], seconds)
    if code:
        raise Unreachable("fetch", remote, errors)


def fetch_branch(repo: Repository, remote: str, name: str) -> str | None:
    """Its tip on the remote now, or None if the remote has no such branch."""
    tracking = f"refs/remotes/{remote}/{name}"
    code, _, errors = _run(repo, [*_FETCH, "--", remote, f"+refs/heads/{name}:{tracking}"])
    if code and "couldn't find remote ref" not in errors:
        raise Unreachable("fetch", remote, errors)
    return None if code else repo.commit(tracking)


def push(repo: Repository, remote: str, name: str, old: str | None, new: str) -> None:
    """`new` descends from `old`, so the lease forces nothing: it tells a lost race apart."""
    ref = f"refs/heads/{name}"
    lease = f"--force-with-lease={ref}:{old or ''}"
    code, report, errors = _run(repo, [*_PUSH, lease, "--", remote, f"{new}:{ref}"])
    if code == 0:
        return
    if fetch_branch(repo, remote, name) != old:
        raise TipMoved
    if "rejected]" in report:
        raise Refused(f"{remote} refused the push, so nothing was written:\n{errors}")
    raise Unreachable("push", remote, errors)


def _run(repo: Repository, args: list[str], seconds: float | None = None) -> tuple[int, str, str]:
    """Without a terminal, git and ssh get none either, so they fail where they would prompt."""
    import git  # 90 ms that only a transfer needs

    may_prompt = sys.stdin.isatty()
    environment = {**({} if may_prompt else _NO_PROMPTS), **repo.git.environment, "LC_ALL": "C"}
    running = git.Git(repo.git.directory).execute(  # type: ignore[call-overload]
        ["git", *args], as_process=True, env=environment, start_new_session=not may_prompt
    )
    process: subprocess.Popen[bytes] = running.proc
    try:
        output, errors = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        return 1, "", "it did not answer in time"
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                (os.kill if may_prompt else os.killpg)(process.pid, signal.SIGTERM)
    return process.returncode, as_text(output), as_text(errors).strip()
