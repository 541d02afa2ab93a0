"""What a command has paid before it reads its first record."""

import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from benchmark.timing import Job

STAGES = {
    "click": "import click",
    "and pydantic, with one model built": "import pydantic; pydantic.create_model('M', x=int)",
    "and our models, with three built": (
        "from git_agent.records import snapshot as s\n"
        "for model in (s.Policy, s.Decision, s.Mission): model.model_rebuild()"
    ),
    "and the modules of `status`": (
        "import git_agent.views.status_command, git_agent.history.project"
    ),
    "and the checker, with the modules of `decision`": "import git_agent.decisions.commands",
    "and pygit2": "import pygit2",
}


def floors(directory: Path) -> Iterator[tuple[str, Job]]:
    """Each stage includes those before it. None collects garbage, or cleans up at its exit."""
    programs = accumulate(STAGES.values(), lambda earlier, line: f"{earlier}\n{line}")
    for name, program in zip(STAGES, programs, strict=True):
        script = f"import gc, os; gc.disable()\n{program}\nos._exit(0)"
        yield name, Job([sys.executable, "-c", script], directory)
