"""Running git and git agent, and reading what they said."""

import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass
from functools import cache

import pytest

import git_agent
from git_agent.cli import main
from git_agent.records.model import Model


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
    """A real process of its own. Forking it from here spares each call 200 ms of imports."""
    _preload()
    with tempfile.TemporaryDirectory() as scratch:
        files = [open(f"{scratch}/{fd}", "w+b") for fd in range(3)]  # noqa: PTH123, SIM115
        files[0].write(input.encode())
        files[0].seek(0)
        if (child := os.fork()) == 0:
            _become_agent(list(map(str, arguments)), directory, env or {}, files)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        texts = []
        for file in files:
            with file:
                file.seek(0)
                texts.append(_text(file.read()))
        return Result(code, *texts[1:])


def _become_agent(arguments, directory, env, files):
    code = 99
    try:
        for fd, file in enumerate(files):
            os.dup2(file.fileno(), fd)
        streams = (os.fdopen(fd, mode, closefd=False) for fd, mode in enumerate("rww"))
        sys.stdin, sys.stdout, sys.stderr = streams
        os.chdir(directory)
        os.environ.update(env)
        sys.argv = ["git-agent", *arguments]
        code = main.main()
    except SystemExit as exit:
        code = exit.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


@cache
def _preload():
    for name in ("pygit2", "tomllib", "pathspec"):
        importlib.import_module(name)
    for module in pkgutil.walk_packages(git_agent.__path__, "git_agent."):
        if not module.name.startswith(("git_agent.mcp", "git_agent.records.secret_plugins")):
            importlib.import_module(module.name)
    models = [Model]
    for model in models:
        models += model.__subclasses__()
        model.model_rebuild()


def _text(data):
    return data.decode(errors="surrogateescape")
