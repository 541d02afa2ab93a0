"""Timing whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    """The largest resident size of the process, or of any one of its children."""


class Timed(Protocol):
    def time(self) -> Measurement: ...


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    directory: Path
    input: str = ""
    before: Callable[[], object] = lambda: None
    """Runs before each timing, and is not part of it."""

    def time(self) -> Measurement:
        self.before()
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
            stdin.write(self.input.encode())
            stdin.seek(0)
            began = time.perf_counter()
            process = subprocess.Popen(
                self.command, cwd=self.directory, stdin=stdin, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                output.seek(0)
                raise RuntimeError(f"{self.command} failed: {output.read()[-2000:]!r}")
        return Measurement(seconds, usage.ru_maxrss / 1024)


def medians(jobs: Mapping[str, Timed], rounds: int) -> dict[str, Measurement]:
    """Jobs take turns, so a busy moment slows them alike. The first round only warms up."""
    samples = [{name: job.time() for name, job in jobs.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Measurement(
            statistics.median(sample[name].seconds for sample in samples),
            max(sample[name].megabytes for sample in samples),
        )
        for name in jobs
    }


def run(directory: Path, *command: str | Path, input: bytes = b"") -> str:
    done = subprocess.run(command, cwd=directory, input=input, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr[-2000:]!r}")
    return done.stdout.decode().strip()
