import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.cli.walkthrough import Scene, perform
from git_agent.errors import Refused
from git_agent.render import style


@command("demo")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def main(console: Console, folder: Path | None) -> None:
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
