"""A real kill at each ref update and each step of the push, here and on the server."""

import json
import subprocess
import sys
from itertools import count

import jsonschema

from reference import schemas
from support.board import BOARD, board_of
from support.process import HUNG_SECONDS

pytest_plugins = ["support.guarded"]

# This kills the command, and the process group of the git that runs the hook.
_KILL = """#!/bin/sh
[ -n "$KILL_AT" ] || exit 0
[ "${0##*/}" != reference-transaction ] || [ "$1" = committed ] || exit 0
echo "${0##*/}" >> "$POINTS"
[ "$(wc -l < "$POINTS")" -lt "$KILL_AT" ] || kill -9 "$VICTIM" 0
"""


def kills(guarded, tmp_path, *words):
    """Yield a fresh server and clone for each point, once the command has been killed there."""
    seen = set()
    for point in count(1):
        server = guarded.server.clone(tmp_path / f"server-{point}.git", "--bare")
        clone, points = server.clone(tmp_path / f"clone-{point}"), tmp_path / f"points-{point}"
        for name in ("reference-transaction", "pre-push"):
            clone.write(f".git/hooks/{name}", _KILL).chmod(0o755)
        for name in ("pre-receive", "post-receive"):
            server.write(f"hooks/{name}", _KILL).chmod(0o755)
        settings = ["env", f"KILL_AT={point}", f"POINTS={points}"]
        done = subprocess.run(
            [
                *settings,
                "sh",
                "-c",
                'VICTIM=$$ exec "$0" -Pm git_agent "$@"',
                sys.executable,
                *words,
            ],
            cwd=clone.path,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            timeout=HUNG_SECONDS,
        )
        if done.returncode == 0:
            break
        assert done.returncode == -9
        seen.add(points.read_text().split()[-1])
        yield server, clone
    assert seen == {"reference-transaction", "pre-push", "pre-receive", "post-receive"}


def assert_valid(server, kind, name):
    path, *_ = server.git("ls-tree", "-r", "--name-only", BOARD, kind).out.split()
    schema = json.loads(dict(schemas.texts())[name])
    jsonschema.validate(json.loads(server.git("show", f"{BOARD}:{path}").out), schema)


def test_a_killed_vote_lands_once_when_it_is_run_again(guarded, tmp_path):
    guarded.request("D-1", "--action", "destructive", "--resource", "db")
    guarded.agent("sync")
    line = ("reject", "D-1", "--key", guarded.ana.private)
    for server, clone in kills(guarded, tmp_path, *line):
        kept = board_of(clone).votes("D-1")
        clone.agent(*line)
        (landed,) = board_of(server).votes("D-1")
        assert kept in ([], [landed])
    assert_valid(server, "questions", "board-question")


def test_a_killed_claim_holds_one_milestone_when_it_is_run_again(guarded, tmp_path):
    guarded.mission()
    guarded.push("main")
    guarded.request("D-1", "--action", "destructive", "--resource", "db")
    guarded.agent("sync")
    line = ("next", "--start", "--as", "agent:a")
    for server, clone in kills(guarded, tmp_path, *line):
        clone.agent(*line)
        (claim,) = board_of(server).claims()
        assert clone.state_of(claim.id) == "in_progress"
        assert clone.git("branch", "--show-current").out.strip() == claim.branch
        assert clone.git("status", "--short").out == ""
    assert_valid(server, "claims", "board-claim")
