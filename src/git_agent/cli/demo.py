"""`git agent demo`: run the main job in a scratch repository, and explain each step."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import CannotRun, Refused
from git_agent.git.actor import CLIENT_VARIABLES
from git_agent.git.process import as_text


class Scene(NamedTuple):
    narration: str
    command: str
    exit_code: int = 0
    output: str = ""


_PLAN = """\
cat >.git/plan.toml <<'END'
id = "queue"
title = "Move the job queue"
[[milestones]]
title = "Schema"
assertions = [{ text = "Jobs have a table", command = "grep -s 'TABLE jobs' schema.sql" }]
END"""
_AS_AGENT = "--as agent:builder"
_MISSION = ".agent/missions/M-queue/mission.json"
_STORY = (
    Scene(
        "Ana sets up a new repository, in which every change to main needs her signature.",
        "git init --quiet --initial-branch=main\n"
        "ssh-keygen -q -t ed25519 -N '' -f .git/demo-key\n"
        "git config agent.signingKey .git/demo-key",
    ),
    Scene("", "git agent init --approver ana@example.com --key .git/demo-key.pub"),
    Scene("", "git agent policy protect main --sign-with .git/demo-key 2>/dev/null"),
    Scene("She plans a mission. Its contract says how each milestone is judged.", _PLAN),
    Scene(
        "", "git agent mission create --from .git/plan.toml && git agent mission activate M-queue"
    ),
    Scene("Her coding agent takes a milestone.", f"git agent next --start {_AS_AGENT}"),
    Scene(
        "It says that it is done. The contract's command runs, and disagrees.",
        f"git agent submit --land {_AS_AGENT}",
        1,
    ),
    Scene(
        "So it does the work, in an ordinary commit, and submits again. That would wait for Ana, "
        "but here one terminal serves both.",
        "echo 'CREATE TABLE jobs (id bigint);' >schema.sql\n"
        'git add schema.sql && git commit --quiet -m "feat: add the jobs table"',
    ),
    Scene("", f"git agent submit --land --no-wait {_AS_AGENT}"),
    Scene("Ana reads the change, and signs it.", "git agent approve {id}"),
    Scene("The agent goes on where it stopped.", f"git agent submit --land {_AS_AGENT}"),
    Scene(
        "A hand edit meets the same rules. The commit hook refuses this one.",
        f'sed \'s/"passed"/"planned"/\' {_MISSION} >edited\nmv edited {_MISSION}\n'
        'git commit --all -m "chore: tidy up"',
        1,
    ),
    Scene("", "git restore .agent"),
    Scene("That was the last milestone.", f"git agent mission complete M-queue {_AS_AGENT}"),
    Scene("", f"git agent submit --land {_AS_AGENT}"),
    Scene("All of this is rebuilt from the commits, in any clone.", "git agent log --oneline"),
    Scene("", "git agent verify"),
)


def perform(home: Path, folder: Path) -> Iterator[Scene]:
    """Run each scene, and yield it with its output. Stop at an unexpected exit code."""
    environment = _environment(home)
    folder.mkdir(parents=True, exist_ok=True)
    id = ""
    for written in _STORY:
        scene = written._replace(command=written.command.replace("{id}", id))
        done = subprocess.run(
            ["/bin/sh", "-ec", scene.command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = as_text(done.stdout).rstrip()
        if done.returncode != scene.exit_code:
            cause = f"`{scene.command}` ended with exit code {done.returncode}:\n{output}"
            raise CannotRun(cause, "the demo needs git 2.36 or later, and ssh-keygen, on PATH")
        id = asked[1] if (asked := re.search(r"waits for (D-\w+)", output)) else id
        yield scene._replace(output=output)


def _environment(home: Path) -> dict[str, str]:
    """Return an environment with its own git identity, and this installation as `git agent`."""
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    (launcher := home / "git-agent").write_text(
        f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m git_agent "$@"\n'
    )
    launcher.chmod(0o755)
    inherited = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("GIT_") and key not in CLIENT_VARIABLES
    }
    # HOME stays, since Python may have found us through it.
    return {
        **inherited,
        "PATH": f"{home}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "GIT_CONFIG_GLOBAL": str(home / ".gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "XDG_CONFIG_HOME": str(home),
    }


@operation("demo")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo_command(console: Console, folder: Path | None) -> None:
    """Walk through the main job in a scratch repository.

    Every command really runs, and none reads your git configuration. Name a new FOLDER to keep
    the repository and look around in it.
    """
    if folder and folder.exists() and any(folder.iterdir()):
        raise Refused(f"{folder} is not empty", "name a new folder, or none")
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="git-agent-demo-")))
        scenes = perform(home, (folder or home / "shop").absolute())
        if console.wants_json:
            return console.answer([scene._asdict() for scene in scenes], ())
        for scene in scenes:
            console.answer(None, _lines(scene))
    kept = f"The repository is in {folder}." if folder else "To keep a copy: git agent demo FOLDER"
    return console.answer(None, ["", f"Start in your own repository with: git agent init. {kept}"])


def _lines(scene: Scene) -> Iterator[str]:
    if scene.narration:
        yield ""
        yield from (
            click.style(f"# {line}", fg="cyan") for line in textwrap.wrap(scene.narration, 78)
        )
    yield style.strong(f"$ {scene.command}")
    yield from scene.output.splitlines()
