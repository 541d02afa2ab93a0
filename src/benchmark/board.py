"""Boards of a given size, and the transfers that a write to one takes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmark import history
from benchmark.history import Commit
from benchmark.projects import REQUEST, decision_id
from benchmark.timing import Job, run
from git_agent.board import layout
from git_agent.board.entries import Claim, path_of
from git_agent.board.seen import SEEN_REF
from git_agent.names import BOARD_REF
from git_agent.records import codec
from git_agent.records.tree import REGULAR, File
from git_agent.records.vote import Vote

_GATE_CHECK, _FIRST = ["gate", "check", *REQUEST[5:9]], "gate check, first in a clone"
READS = {"status": ["status"], "gate check": _GATE_CHECK, _FIRST: _GATE_CHECK}
_APPROVED, _OPEN = "D-approved", "D-open"
_PLAN = {
    "id": "M-queue",
    "title": "Move the job queue",
    "milestones": [{"title": f"Step {n}", "assertions": ["It works"]} for n in range(1, 6)],
}


def project(scratch: Path) -> Path:
    """Make a signed project with a mission, an approval and an open question."""
    repo, key = scratch / "project", scratch / "key"
    history.create(repo)
    run(scratch, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    enrol = ("--approver", "lead@example.com", "--key", f"{key}.pub")
    run(repo, "git", "agent", "init", "--no-hooks", *enrol)
    run(repo, "git", "agent", "mission", "create", "--from", "-", input=json.dumps(_PLAN).encode())
    run(repo, "git", "agent", "mission", "activate", "M-queue")
    run(repo, *REQUEST, "--id", _APPROVED)
    run(repo, "git", "agent", "decision", "approve", _APPROVED, "--key", key)
    run(repo, *REQUEST, "--id", _OPEN, "--resource", "cache")
    return repo


def clone_with_a_board(source: Path, commits: int) -> Path:
    server, clone = source.with_name(f"{commits}.git"), source.with_name(str(commits))
    run(source, "git", "clone", "--bare", "--single-branch", source, server)
    vote = next((source / ".agent/verdicts" / _APPROVED).glob("*.json")).read_text()
    history.write_branch(server, BOARD_REF, _commits(commits, Vote.model_validate_json(vote)))
    run(source, "git", "clone", server, clone)
    return clone


def reads(clone: Path) -> dict[str, Job]:
    def forget() -> None:
        run(clone, "git", "update-ref", "-d", SEEN_REF)

    jobs = {name: Job(["git", "agent", *words], clone) for name, words in READS.items()}
    return jobs | {_FIRST: replace(jobs[_FIRST], before=forget)}


def transfers(clone: Path) -> dict[str, Counter[str]]:
    """Count how often each write starts the server's `upload-pack` and `receive-pack`."""
    key, log = clone.with_name("key"), clone.with_name("transfers.log")
    for service in ("upload-pack", "receive-pack"):
        setting = f"remote.origin.{service.replace('-', '')}"
        run(clone, "git", "config", setting, f"echo {service} >>'{log}'; git {service}")
    writes: dict[str, list[str | Path]] = {
        "next --start": ["next", "--start"],
        "milestone start": ["milestone", "start", "M-queue/MS-002"],
        "approve": ["approve", _OPEN, "--key", key],
    }
    counts = {}
    for name, words in writes.items():
        log.write_text("")
        run(clone, "git", "agent", *words)
        counts[name] = Counter(log.read_text().split())
    return counts


def _commits(count: int, sample: Vote) -> Iterator[Commit]:
    """Yield claims and votes in turn, about other missions and decisions than the project's."""
    for number in range(count):
        if number % 2:
            id = decision_id(number)
            text = codec.dump(sample).decode().replace(_APPROVED, id)
            blob = hashlib.sha1(b"blob %d\0%b" % (len(text.encode()), text.encode()))
            path = path_of(Vote.model_validate_json(text), File(REGULAR, blob.hexdigest()))
        else:
            claim = Claim(
                mission_id=f"M-{number // 10:06}",
                milestone_id=f"MS-{number % 10:03}",
                branch=f"topic-{number}",
                actor="agent:builder",
                at=sample.statement.at,
            )
            text = codec.dump(claim.spelled_out()).decode()
            path = layout.file(layout.CLAIMS, claim.mission_id, claim.milestone_id)
        yield Commit("chore(board): record an entry\n", {path: text})
