"""Running git and git agent, and reading what they said."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass

import pytest

from support import warm

HUNG_SECONDS = 600
"""How long a test waits for a condition. Only a hang gets there, however busy the machine is."""
HOOK_PYTHON = {}
"""Under "program", what the hooks that a test installs will run in place of Python."""


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """The ids of the rules that were named, in a terminal's form."""
        return set(re.findall(r"(?::\d+|commit message): \[([a-z-]+)\]", self.text))

    def expect(self, code):
        assert "Traceback" not in self.text and "a bug in git agent" not in self.text, self.text
        assert code is None or self.code == code, f"exit code {self.code}\n{self.text}"
        return self


def needs(program):
    """The suite must pass with git, Python and the POSIX tools alone."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")


def run_program(command, directory, env=None, input=""):
    done = subprocess.run(
        list(map(str, command)),
        cwd=directory,
        env={**os.environ, **(env or {})},
        input=input.encode(),
        capture_output=True,
    )
    return Result(done.returncode, _text(done.stdout), _text(done.stderr))


def run_agent(arguments, directory, env=None, input=""):
    """Run git agent in a process of its own, forked from this one."""
    warm.preload()
    with tempfile.TemporaryDirectory() as scratch:
        files = [open(f"{scratch}/{fd}", "w+b") for fd in range(3)]  # noqa: PTH123, SIM115
        files[0].write(input.encode())
        files[0].seek(0)
        if (child := os.fork()) == 0:
            code = 99
            try:
                sys.executable = HOOK_PYTHON.get("program", sys.executable)
                environment, streams = {**os.environ, **(env or {})}, [f.fileno() for f in files]
                code = warm.run_main(map(str, arguments), directory, environment, streams)
            finally:
                os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        texts = []
        for file in files:
            with file:
                file.seek(0)
                texts.append(_text(file.read()))
        return Result(code, *texts[1:])


def _text(data):
    return data.decode(errors="surrogateescape")
