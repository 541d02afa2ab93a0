"""Fetch and push with the user's own credentials."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import IO

from git_agent.errors import CannotRun, Refused
from git_agent.git import sandbox
from git_agent.git.process import GitFailed, as_text
from git_agent.git.repository import Repository
from git_agent.git.target import TipMoved

# FETCH_HEAD is left alone, since a `git pull` of the user's may be about to read it.
_FETCH = ("fetch", "--no-write-fetch-head", "--no-recurse-submodules")
_PUSH = ("push", "--no-follow-tags", "--no-recurse-submodules")
_MIRRORING = ("--prune", "--no-prune-tags", "--no-tags", "--no-auto-gc")
_BUSY = re.compile("cannot lock ref|failed to (lock|update ref)|incorrect old value|stale info")
_TRIES_WHILE_BUSY = 10
_METER = re.compile(r"(?:remote: )?([A-Z][a-z ]+): +\d+% \((\d+)/(\d+)\)")
_CHATTER = re.compile(
    r"(?:remote: )?(?:Enumerating objects: |Delta compression using |Total \d+ \()"
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Unreachable(CannotRun):
    def __init__(self, verb: str, remote: str, why: str) -> None:
        hint = f"try git {verb} {remote} in a terminal, where it can ask for credentials"
        super().__init__(f"git {verb} {remote} failed: {why}", hint)


def fetch(
    repo: Repository, remote: str, seconds: float | None = None, more: Sequence[str] = ()
) -> None:
    """Fetch what git is set to fetch from a remote, and what `more` refspecs match."""
    refspecs = dict.fromkeys([*repo.settings(f"remote.{remote}.fetch"), *more] if more else ())
    code, errors = _run_until_free(repo, [*_FETCH, "--", remote, *refspecs], seconds)
    if code:
        raise Unreachable("fetch", remote, errors)


def fetch_branches(
    repo: Repository,
    remote: str,
    names: Collection[str],
    patterns: Sequence[str] = (),
) -> dict[str, str]:
    """Fetch these branches and return their tips, less those that the remote lacks.

    `patterns` are more refspecs to fetch. Refs that they cover, and the remote lacks, are deleted.
    """
    tracking = {name: f"refs/remotes/{remote}/{name}" for name in names}
    refspecs = [*(f"+refs/heads/{name}:{ref}" for name, ref in tracking.items()), *patterns]
    command = [*_FETCH, *(_MIRRORING if patterns else ()), "--", remote, *refspecs]
    code, errors = _run_until_free(repo, command, None) if refspecs else (0, "")
    if code == 0:
        return {name: repo.commit(ref) for name, ref in tracking.items()}
    missing = re.search(r"couldn't find remote ref refs/heads/(\S+)", errors)
    if not missing or missing[1] not in names:
        raise Unreachable("fetch", remote, errors)
    others = [name for name in names if name != missing[1]]
    return fetch_branches(repo, remote, others, patterns)


def follow_head(repo: Repository, remote: str) -> bool:
    """Fetch the branch that the remote's HEAD names, and note it as `git remote set-head` does.

    Return whether HEAD names a branch.
    """
    may_prompt, space = sys.stdin.isatty(), f"refs/remotes/{remote}"
    git = repo.git.with_variables(**({} if may_prompt else _NO_PROMPTS))
    question = ("ls-remote", "--symref", "--", remote, "HEAD")
    try:
        listing = git.run(*question, start_new_session=not may_prompt)
    except GitFailed as failure:
        raise Unreachable("ls-remote", remote, failure.stderr) from None
    head = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.M)
    if not head or not fetch_branches(repo, remote, [head[1]]):
        return False
    repo.git.run("symbolic-ref", f"{space}/HEAD", f"{space}/{head[1]}")
    return True


def is_busy(errors: str) -> bool:
    """Return whether git failed only because another process was moving the same ref."""
    return _BUSY.search(errors) is not None


def try_push(
    repo: Repository, remote: str, name: str, new: str, expected: str | None
) -> str | None:
    """Push a branch against its expected tip. Return what git said if that failed."""
    ref = f"refs/heads/{name}"
    lease = f"--force-with-lease={ref}:{expected or ''}"
    code, errors = _run(repo, [*_PUSH, lease, "--", remote, f"{new}:{ref}"])
    return (errors or f"git push exited with {code}") if code else None


def push(repo: Repository, remote: str, name: str, new: str, seen: Mapping[str, str]) -> None:
    """Push a commit, if the remote's branch is still where it was seen.

    `new` descends from the tip that was seen, so the lease never forces anything.
    """
    if (errors := try_push(repo, remote, name, new, seen.get(name))) is None:
        return
    now = fetch_branches(repo, remote, {name, *seen})
    if now.get(name) == new:  # only the reply was lost
        return
    if now.get(name) != seen.get(name) or (now != seen and "[remote rejected]" not in errors):
        raise TipMoved
    if "failed to push some refs" in errors:
        raise Refused(f"the push to {remote} was refused, so nothing was written:\n{errors}")
    raise Unreachable("push", remote, errors)


def _run_until_free(repo: Repository, args: list[str], seconds: float | None) -> tuple[int, str]:
    """Run a fetch, and again while another worktree's is moving the same refs."""
    for _ in range(_TRIES_WHILE_BUSY):
        code, errors = _run(repo, args, seconds)
        if not (code and is_busy(errors)):
            break
        time.sleep(0.1)
    return code, errors


def _run(repo: Repository, args: list[str], seconds: float | None = None) -> tuple[int, str]:
    code, errors = _run_git(repo, args, seconds)
    advice = sandbox.advice_on_transfer(repo, errors) if code else None
    return code, f"{errors}\n({advice})" if advice else errors


def _run_git(repo: Repository, args: list[str], seconds: float | None) -> tuple[int, str]:
    """Run a fetch or a push. Without a terminal, git and ssh fail where they would prompt."""
    import git  # 90 ms that only a transfer needs

    may_prompt = sys.stdin.isatty()
    environment = {**({} if may_prompt else _NO_PROMPTS), **repo.git.environment, "LC_ALL": "C"}
    verb, *rest = args
    running = git.Git(repo.git.directory).execute(
        ["git", verb, "--progress" if seconds is None else "--quiet", *rest],
        as_process=True,
        with_stdout=False,
        env=environment,
        start_new_session=not may_prompt,
    )
    process = running.proc
    assert process is not None and process.stderr is not None
    try:
        if seconds is None:
            errors = _follow(repo, process.stderr)
            return process.wait(), errors
        output = process.communicate(timeout=seconds)[1]
        return process.returncode, as_text(output).strip()
    except subprocess.TimeoutExpired:
        return 1, "it did not answer in time"
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                (os.kill if may_prompt else os.killpg)(process.pid, signal.SIGTERM)


def _follow(repo: Repository, stream: IO[bytes]) -> str:
    """Pass git's meters on to `repo.progress`, and return all else that it says."""
    said: list[str] = []
    lines = io.TextIOWrapper(stream, "utf-8", "surrogateescape")  # A meter's lines end in CR.
    for phase, group in groupby(lines, _phase):
        if phase is None:
            said += (line for line in group if not _CHATTER.match(line))
        else:
            label, total = phase
            deque(repo.progress(label, _objects(group), total), maxlen=0)
    return "".join(said).strip()


def _phase(line: str) -> tuple[str, int] | None:
    meter = _METER.match(line)
    return (meter[1], int(meter[3])) if meter else None


def _objects(lines: Iterable[str]) -> Iterator[int]:
    """Yield one item for each object that git's progress meter counts."""
    done = 0
    for meter in filter(None, map(_METER.match, lines)):
        yield from range(done, done := int(meter[2]))
