"""Run the user's own git, so that their configuration applies."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple

from git_agent.errors import CannotRun

# Anyone may push refs/replace/*, and git would then show us a history that nobody judged.
_OPTIONS = ("--no-replace-objects", "-c", "core.useReplaceRefs=false", "--literal-pathspecs")
_PATHSPEC_MODES = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
_OLDEST = (2, 36)
_UPGRADE = "install git {}.{} or later".format(*_OLDEST)
LOCATION_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitFailed(CannotRun):
    def __init__(self, args: Sequence[str], stderr: bytes) -> None:
        subcommand = next(word for word in args if not word.startswith("-") and "=" not in word)
        self.stderr = as_text(stderr).strip()
        super().__init__(f"git {subcommand} failed: {self.stderr}")


def as_text(data: bytes) -> str:
    """Decode git's output without loss.

    Paths need not be UTF-8, and must go back to git as they came.
    """
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def nul_terminated(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)


def require_recent(version: str) -> None:
    """Refuse a git that is too old, given what `git version` printed."""
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
        raise CannotRun(f"{version} is too old for git agent", _UPGRADE)


class Git(NamedTuple):
    directory: Path
    environment: Mapping[str, str]
    promisor: str | None = None
    """In a partial clone, the remote that has the objects which are missing."""

    @classmethod
    def here(cls) -> "Git":
        inherited = {k: v for k, v in os.environ.items() if k not in _PATHSPEC_MODES}
        for name in inherited.keys() & LOCATION_VARIABLES:
            inherited[name] = str(Path(inherited[name]).absolute())
        return cls(Path.cwd(), inherited)

    def elsewhere(self, directory: Path) -> "Git":
        """Return a git for another worktree or repository, without GIT_DIR and its like."""
        return Git(
            directory, {k: v for k, v in self.environment.items() if k not in LOCATION_VARIABLES}
        )

    def with_variables(self, **variables: str) -> "Git":
        return self._replace(environment={**self.environment, **variables})

    def start(self, *args: str, **options: Any) -> "subprocess.Popen[bytes]":
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            return subprocess.Popen(
                ["git", *_OPTIONS, *args],
                cwd=self.directory,
                env=self.environment,
                **{**pipes, **options},
            )
        except FileNotFoundError:
            raise CannotRun("git is not on PATH", _UPGRADE) from None

    def run(self, *args: str, input: str = "", **options: Any) -> str:
        """Run git, and return its output without the last newline."""
        process = self.start(*args, **options)
        return _output(args, process, *process.communicate(as_bytes(input)))

    def run_together(self, *commands: Sequence[str]) -> Iterator[str]:
        """Run commands side by side, and yield each one's output as `run` would return it."""
        processes = [self.start(*args) for args in commands]
        results = [process.communicate() for process in processes]
        for args, process, result in zip(commands, processes, results, strict=True):
            yield _output(args, process, *result)

    def ask(self, *args: str) -> str | None:
        """Run a git command that answers "no" with exit code 1, and return None for that."""
        process = self.start(*args)
        result = process.communicate()
        return None if process.returncode == 1 else _output(args, process, *result)

    def fields(self, *args: str, input: str = "", longest: int = 1 << 16) -> Iterator[bytes]:
        """Yield NUL-terminated output as it comes. A field is cut a little past `longest` bytes."""
        with self.piped(*args, input=input) as output:
            unfinished = b""
            while block := os.read(output.fileno(), 1 << 16):
                *finished, unfinished = (unfinished + block).split(b"\0")
                unfinished = unfinished[: longest + 1]
                yield from finished

    @contextmanager
    def piped(self, *args: str, input: str | IO[bytes]) -> Iterator[IO[bytes]]:
        """Run git while the caller reads its output. `input` may be another git's output."""
        # Files, since a pipe that nobody serves would stall git while we read its output.
        source = _scratch_file(as_bytes(input)) if isinstance(input, str) else nullcontext(input)
        with source as stdin, _scratch_file() as stderr:
            with self.start(*args, stdin=stdin, stderr=stderr) as process:
                assert process.stdout
                try:
                    yield process.stdout
                except BaseException:
                    process.kill()
                    raise
            if process.returncode:
                stderr.seek(0)
                raise GitFailed(args, stderr.read())


def _output(
    args: Sequence[str], process: "subprocess.Popen[bytes]", output: bytes, errors: bytes
) -> str:
    """Return what a finished git printed, without the last newline, or raise its failure."""
    if process.returncode:
        raise GitFailed(args, errors)
    return as_text(output).removesuffix("\n")


def _scratch_file(content: bytes = b"") -> IO[bytes]:
    import tempfile  # 10 ms that a plain read does not need

    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file
