"""Read from git in a few milliseconds, for the hook that runs before each of an agent's commands.

Importing subprocess, pathlib or typing would each cost a good part of the time that it has.
"""

import os

from git_agent.names import POLICY

# A partial clone would otherwise fetch a policy that it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_MOST_REFS = 50


def work_tree_of(folder: str) -> str | None:
    """Return the top of the work tree that holds a folder."""
    while not os.path.lexists(f"{folder}/.git"):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def committed_policies(top: str) -> str:
    """Return the policies of HEAD and of each branch that could be the default."""
    settings = _start(top, "config", "--get-regexp", r"^(agent|init)\.defaultbranch$")
    listing = _start(
        top, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    names = {"main", "master", *_output(*settings).split()[1::2]}
    rows = [row.split(" ") for row in _output(*listing).split("\n") if row]
    names.update(_branch_name(target) for _, target in rows if target)
    refs = [ref for ref, _ in rows]
    likely = [ref for ref in refs if _branch_name(ref) in names] or refs
    # The questions are written before any answer is read, so they must fit in a pipe.
    questions = "".join(f"{ref}:{POLICY}\n" for ref in ["HEAD", *likely[:_MOST_REFS]])
    return _output(*_start(top, "cat-file", "--batch", input=questions))


def _branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _start(top: str, *arguments: str, input: str = "") -> tuple[int, int]:
    """Start git, and return its process id and the pipe that it writes to."""
    (stdin, to_git), (from_git, stdout) = os.pipe(), os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, stdin, 0),
        (os.POSIX_SPAWN_DUP2, stdout, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    os.write(to_git, os.fsencode(input))
    os.close(to_git)
    command = ["git", "--no-replace-objects", "-C", top, *arguments]
    process = os.posix_spawnp("git", command, {**os.environ, **_OFFLINE}, file_actions=streams)
    os.close(stdin)
    os.close(stdout)
    return process, from_git


def _output(process: int, pipe: int) -> str:
    with open(pipe, "rb") as stream:
        output = stream.read()
    os.waitpid(process, 0)
    return os.fsdecode(output)
