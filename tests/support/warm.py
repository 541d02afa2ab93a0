"""Run git agent in a fork of a process that has imported it, which saves 0.4 seconds a call.

Commands fork from pytest. Hooks are started by git, so the Python that they name is
warm_client.py, which hands its arguments, environment and streams to the server here.
Tests marked `cold` install hooks that start a real interpreter.
"""

import gc
import importlib
import marshal
import os
import pkgutil
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import git_agent

# The source imports these inside functions, so importing its modules does not load them.
_LIBRARIES = (
    "cryptography.hazmat.primitives.asymmetric.ed25519",
    "difflib",
    "encodings.utf_8_sig",
    "pathspec",
    "pygit2",
    "regex",
    "rich.cells",
    "tomlkit",
    "tomllib",
)


@cache
def preload():
    """Import git agent, less the slow MCP library, and build every model's validator."""
    from pydantic import BaseModel

    from git_agent.records import layout

    for name in _LIBRARIES:
        importlib.import_module(name)
    for module in pkgutil.walk_packages(git_agent.__path__, "git_agent."):
        if not module.name.startswith("git_agent.mcp."):
            importlib.import_module(module.name)
    models = [BaseModel]
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith("git_agent."):
            model.model_rebuild()
    layout.place_of(".agent/missions/none")  # compiles the pattern of every kind of path


def run_main(arguments, directory, environment, descriptors):
    """Turn this forked process into git agent, and return the exit code."""
    from git_agent.cli import main

    gc.disable()  # A collection would touch, and so copy, every page shared with the parent.
    try:
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        streams = (os.fdopen(fd, mode, closefd=False) for fd, mode in enumerate("rww"))
        sys.stdin, sys.stdout, sys.stderr = streams
        os.chdir(directory)
        os.environ.clear()
        os.environ.update(environment)
        time.tzset()
        sys.argv = ["git-agent", *arguments]
        return main.main()
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
        return 99
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()


@contextmanager
def hook_python():
    """Start the server, and yield the program that hooks should name as their Python.

    Beside it is a `git-agent`, for a test that types many commands into a shell.
    """
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address, program = f"{folder}/socket", Path(folder, "warm-python")
        listener.bind(address)
        listener.listen()
        client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("warm_client.py"))]
        program.write_text(f'#!/bin/sh\nexec {shlex.join([*client, address])} "$@"\n')
        command = Path(folder, "git-agent")
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(str(program))} -P -m git_agent "$@"\n')
        for script in (program, command):
            script.chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-P", __file__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        ) as server:
            yield str(program)
            server.kill()


def _serve(listener):
    """Fork for each client, until pytest ends and so closes the standard input."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        preload()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        with listener.accept()[0] as client:
            if os.fork() == 0:
                try:
                    _answer(client)
                finally:
                    os._exit(0)


def _answer(client):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    descriptors = socket.recv_fds(client, 1, 3)[1]
    arguments, directory, environment, umask = marshal.loads(client.makefile("rb").read())
    os.umask(umask)
    client.sendall(bytes([run_main(arguments, directory, environment, descriptors)]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
