"""The unit F, and what a command has paid before it reads its first record."""

import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from benchmark.timing import Job

STAGES = {
    "Python and click": "import click",
    "and pydantic, with one model built": "import pydantic; pydantic.create_model('M', x=int)",
    "and our models, with three built": (
        "from git_agent.records import snapshot as s\n"
        "for model in (s.Policy, s.Decision, s.Mission): model.model_rebuild()"
    ),
    "and the modules of `status`": "import git_agent.views.status",
    "and the checker, with the modules of a write": "import git_agent.decisions.commands",
}
_AS_A_COMMAND = """\
import gc, os, git_agent.__main__ as main
gc.disable(); main.skip_pydantic_plugins()
{}
os._exit(0)
"""


def unit(directory: Path) -> Job:
    """Return F: a Python that imports click and builds one pydantic model."""
    program = "import click, pydantic; pydantic.create_model('M', x=int)"
    return Job([sys.executable, "-c", program], directory)


def floors(directory: Path) -> Iterator[tuple[str, Job]]:
    """Each stage includes those before it, and starts and ends as quickly as a command does."""
    programs = accumulate(STAGES.values(), lambda earlier, line: f"{earlier}\n{line}")
    for name, program in zip(STAGES, programs, strict=True):
        yield name, Job([sys.executable, "-c", _AS_A_COMMAND.format(program)], directory)
