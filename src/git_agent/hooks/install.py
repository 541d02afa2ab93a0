"""Putting the hook scripts in place."""

import shlex
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from git_agent.repo.repository import Repository

CLIENT = ("commit-msg", "pre-push")
SERVER = ("pre-receive",)


def install(repo: Repository, names: Sequence[str]) -> list[str]:
    folder = Path(repo.git.run("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    folder.mkdir(exist_ok=True)
    for name in names:
        script = (files("git_agent.hooks") / "scripts" / name).read_text()
        (folder / name).write_text(script.replace("@PYTHON@", shlex.quote(sys.executable)))
        (folder / name).chmod(0o755)
    return [f"installed the hooks {', '.join(names)}"]
