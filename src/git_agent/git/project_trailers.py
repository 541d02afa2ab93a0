"""Find the trailers that a project wants in every commit, such as a sign-off or a change id."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from git_agent.errors import CannotRun
from git_agent.git.process import Git, as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.names import OWN_COMMIT_VARIABLE

_HOOKS = {"prepare-commit-msg": ["message"], "commit-msg": []}
_HOOK_SECONDS = 120
# The message was judged already, so no hook may add a trailer of ours.
_TRAILER = re.compile(r"(?!agent-)[a-z][a-z0-9-]*: \S.*", re.I)


def project_trailers(repo: Repository, message: str) -> list[str]:
    """Return the sign-off that format.signOff asks for, and the trailers that the hooks add."""
    trailers = []
    if repo.is_enabled("format.signOff"):
        committer = repo.git.run("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
        trailers.append(f"Signed-off-by: {committer}")
    if repo.work_tree:
        own = message.split("\n")
        body = (line.rstrip() for line in _after_hooks(repo, message).split("\n")[1:])
        trailers += (line for line in body if line not in own and _TRAILER.fullmatch(line))
    return trailers


def _after_hooks(repo: Repository, message: str) -> str:
    """Return a copy of the message as the message hooks leave it.

    They get an empty index, since pre-commit would otherwise stash the user's unstaged work.
    """
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "COMMIT_EDITMSG")
        file.write_bytes(as_bytes(message))
        variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_EDITOR": ":"}
        git = repo.git.with_variables(**variables, **{OWN_COMMIT_VARIABLE: "1"})
        for name, arguments in _HOOKS.items():
            _run_hook(git, name, str(file), *arguments)
        return as_text(file.read_bytes())


def _run_hook(git: Git, name: str, *arguments: str) -> None:
    """Run a hook with no terminal. It may refuse a message that no person wrote, to no effect."""
    # The hook would inherit the literal pathspecs that we ask of git.
    run = ("--no-literal-pathspecs", "hook", "run", "--ignore-missing", name, "--", *arguments)
    silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = git.start(*run, **silence, start_new_session=True)
    try:
        process.wait(_HOOK_SECONDS)
    except subprocess.TimeoutExpired:
        cause = f"nothing was written, since the {name} hook ran for {_HOOK_SECONDS} seconds"
        raise CannotRun(cause, f"make it exit at once when {OWN_COMMIT_VARIABLE} is set") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
