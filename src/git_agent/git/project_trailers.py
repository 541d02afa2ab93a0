"""Find the trailers that a project wants in every commit, such as a sign-off or a change id."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from git_agent.errors import CannotRun
from git_agent.git.process import Git, as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.trailer_block import with_trailers
from git_agent.names import OWN_COMMIT_VARIABLE

_HOOKS = {"prepare-commit-msg": ["message"], "commit-msg": []}
_HOOK_SECONDS = 120
# The message was judged already, so no hook may add a trailer of ours.
_TRAILER = re.compile(r"(?!agent-)[a-z][a-z0-9-]*: \S.*", re.I)


def project_trailers(repo: Repository, message: str) -> list[str]:
    """Return the sign-off that the project asks for, and the trailers that its hooks add.

    Any other refusal by a hook has no effect, since nobody can reword a command's message.
    """
    sign_off = [_sign_off(repo)] if repo.is_enabled("format.signOff") else []
    if not repo.work_tree or not _may_have_hooks(repo):
        return sign_off
    text, is_accepted = _after_hooks(repo, with_trailers(repo, message, sign_off))
    if not (is_accepted or sign_off):
        signed, is_accepted = _after_hooks(repo, with_trailers(repo, message, [_sign_off(repo)]))
        text = signed if is_accepted else text
    own, body = message.split("\n"), (line.rstrip() for line in text.split("\n")[1:])
    return [*sign_off, *(line for line in body if line not in own and _TRAILER.fullmatch(line))]


def _may_have_hooks(repo: Repository) -> bool:
    """Return whether a message hook is in the usual folder, or a setting could name one."""
    has_file = any((repo.common_dir / "hooks" / name).exists() for name in _HOOKS)
    is_set = any(key.startswith(("hook.", "core.hookspath")) for key in repo.configuration)
    return has_file or is_set


def _sign_off(repo: Repository) -> str:
    committer = repo.git.run("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
    return f"Signed-off-by: {committer}"


def _after_hooks(repo: Repository, message: str) -> tuple[str, bool]:
    """Return a copy of the message as the message hooks leave it, and whether they accept it.

    They get an empty index, since pre-commit would otherwise stash the user's unstaged work.
    """
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "COMMIT_EDITMSG")
        file.write_bytes(as_bytes(message))
        variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_EDITOR": ":"}
        git = repo.git.with_variables(**variables, **{OWN_COMMIT_VARIABLE: "1"})
        codes = [_run_hook(git, name, str(file), *more) for name, more in _HOOKS.items()]
        return as_text(file.read_bytes()), not any(codes)


def _run_hook(git: Git, name: str, *arguments: str) -> int:
    """Run a hook with no terminal, and return its exit code."""
    # The hook would inherit the literal pathspecs that we ask of git.
    run = ("--no-literal-pathspecs", "hook", "run", "--ignore-missing", name, "--", *arguments)
    silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = git.start(*run, **silence, start_new_session=True)
    overran = threading.Event()

    def kill() -> None:
        overran.set()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    # `wait` with a timeout polls, which delays every write and fails under faketime.
    timer = threading.Timer(_HOOK_SECONDS, kill)
    try:
        timer.start()
        process.wait()
    finally:
        timer.cancel()
        if process.returncode is None:
            kill()
            process.wait()
    if overran.is_set():
        cause = f"nothing was written, since the {name} hook ran for {_HOOK_SECONDS} seconds"
        raise CannotRun(cause, f"make it exit at once when {OWN_COMMIT_VARIABLE} is set")
    return process.returncode
