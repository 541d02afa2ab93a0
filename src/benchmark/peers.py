"""The same work in other tools, where they are on PATH."""

import shutil
from pathlib import Path

from benchmark import history
from benchmark.history import Commit
from benchmark.timing import Job, run

RECORDS = 1_000
_OFFLINE = ("--check-branches", "false", "--include-remote", "false", "--integration-mode", "none")


def backlog(repo: Path) -> dict[str, Job]:
    if not shutil.which("backlog"):
        return {}
    history.create(repo)
    run(repo, "backlog", "init", "bench", *_OFFLINE, "--defaults")
    run(repo, "backlog", "decision", "create", "Use Postgres")
    (first,) = (repo / "backlog/decisions").glob("decision-*.md")
    for number in range(2, RECORDS + 1):
        name, text = (
            s.replace("decision-1", f"decision-{number}") for s in (first.name, first.read_text())
        )
        first.with_name(name).write_text(text)
    return {
        "list": Job(["backlog", "decision", "list", "--plain"], repo),
        "write": Job(["backlog", "decision", "create", "Use Redis"], repo),
    }


def lore(repo: Path) -> dict[str, Job]:
    if not shutil.which("lore"):
        return {}
    history.create(repo, map(_decision_as_commit, range(RECORDS + 1)))
    run(repo, "lore", "init")
    first, last = run(repo, "git", "rev-parse", f"HEAD~{RECORDS}", "HEAD").split()

    def stage() -> None:
        with (repo / "notes.txt").open("a") as notes:
            notes.write("more\n")
        run(repo, "git", "add", "notes.txt")

    return {
        "list": Job(["lore", "log", "--limit", str(RECORDS)], repo),
        "write": Job(["lore", "commit", "--intent", "feat: use Redis"], repo, before=stage),
        "check": Job(["lore", "validate", f"{first}..{last}"], repo),
    }


def gitlint(repo: Path) -> dict[str, Job]:
    if not shutil.which("gitlint"):
        return {}
    history.create(repo, map(_decision_as_commit, range(RECORDS + 1)))
    return {"check": Job(["gitlint", "--commits", f"HEAD~{RECORDS}..HEAD"], repo)}


def _decision_as_commit(number: int) -> Commit:
    message = f"feat: use Postgres\n\nWe already run it for orders.\n\nLore-id: {number:08x}\n"
    return Commit(message, {"notes.txt": f"{number}\n"})
