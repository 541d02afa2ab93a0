"""Projects of a given size, multiplied from commits that the real commands made."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmark import history
from benchmark.history import Commit
from benchmark.timing import run
from git_agent.records import codec, layout
from git_agent.records.vote import Vote
from git_agent.rules.signature import NAMESPACE

REQUEST = (
    *("git", "agent", "decision", "request", "Use Postgres for the job queue?"),
    *("--action", "architecture", "--resource", "queue", "--as", "agent:builder"),
)
_DECISION, _MISSION = "D-zzzzzz", "M-zzzzzz"
_ASSERTIONS = [{"text": "The tests pass", "command": "true"}]
_PLAN = {
    "id": _MISSION,
    "title": "Move the job queue",
    "milestones": [{"title": f"Step {n}", "assertions": _ASSERTIONS} for n in range(1, 6)],
}


class Size(NamedTuple):
    decisions: int
    """There are twice as many commits, and one mission for every twenty."""
    earlier_commits: int = 0
    is_signed: bool = False


def decision_id(number: int) -> str:
    """Scattered as the default ids are, and the same in every run."""
    return f"D-{hashlib.sha256(str(number).encode()).hexdigest()[:8]}"


def build(repo: Path, size: Size) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        history.create(repo, _commits(Path(scratch), size))


def _commits(scratch: Path, size: Size) -> Iterator[Commit]:
    sample, key = scratch / "sample", scratch / "key"
    history.create(sample)
    run(scratch, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    (scratch / "plan.json").write_text(json.dumps(_PLAN))

    def made_by(*arguments: str | Path) -> Commit:
        run(sample, "git", "agent", *arguments)
        return history.head_of(sample)

    enrol = ("--approver", "lead@example.com", "--key", f"{key}.pub") if size.is_signed else ()
    init = made_by("init", "--no-hooks", *enrol)
    request = made_by(*REQUEST[2:], "--id", _DECISION)
    approve = made_by("decision", "approve", _DECISION, *(("--key", key) if enrol else ()))
    mission = [
        made_by("mission", "create", "--from", scratch / "plan.json"),
        made_by("mission", "activate", _MISSION),
    ]
    ids = [decision_id(number) for number in range(size.decisions)]
    approvals = {id: approve.renamed(_DECISION, id) for n, id in enumerate(ids) if n % 10}
    if size.is_signed:
        _sign_again(approvals, key)

    for number in range(size.earlier_commits):
        yield Commit(f"feat: change {number}\n", {f"src/{number % 50}.py": f"n = {number}\n"})
    yield init
    for number, id in enumerate(ids):
        yield request.renamed(_DECISION, id)
        if id in approvals:
            yield approvals[id]
        if number % 20 == 0:
            yield from (commit.renamed(_MISSION, f"M-{number:06}") for commit in mission)


def _sign_again(approvals: dict[str, Commit], key: Path) -> None:
    votes = {}
    for id, commit in approvals.items():
        path = next(path for path in commit.files if path.startswith(layout.verdicts(id)))
        votes[id] = Vote.model_validate_json(commit.files.pop(path))
        (key.parent / id).write_text(votes[id].statement.canonical())
    run(key.parent, "ssh-keygen", "-q", "-Y", "sign", "-n", NAMESPACE, "-f", key, *votes)
    for id, vote in votes.items():
        signed = vote.evolve(signature=(key.parent / f"{id}.sig").read_text())
        approvals[id].files[layout.path_of(signed)] = codec.dump(signed).decode()
