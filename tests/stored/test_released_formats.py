"""What a release stored must open, whole, in every later one.

Each export is a project that the commands of that format version made, with every kind of file.
Never rewrite one; a new format version adds its own.
"""

from pathlib import Path

import pytest

from git_agent.records import trailers
from support.repos import Repo

EXPORTS = sorted(Path(__file__).parent.glob("format-*.fast-export"))


@pytest.mark.parametrize("export", EXPORTS, ids=lambda export: export.stem)
def test_a_stored_project_is_legal_and_whole_and_can_be_carried_on(export, tmp_path):
    repo = Repo.create(tmp_path / "stored")
    repo.git("fast-import", "--quiet", input=export.read_bytes().decode())
    repo.git("reset", "--hard")

    assert repo.json("verify") == {"ok": True, "commits": 38, "findings": []}
    declared = trailers.parse(repo.git("log", "--format=%B").out).steps
    told = [(one["id"], one["from"], one["to"], one["actor"]) for one in repo.json("log")]
    assert sorted(told) == sorted((one.id, one.source, one.target, one.actor) for one in declared)
    assert len(repo.json("list")) == 15
    assert repo.json("show", "M-queue")["title"] == "迁移队列"

    repo.agent("gate", "check", "--release", "v1")
    repo.agent("gate", "check", "--proposal", "docs/queue.md")
    revoked = ("--action", "external_side_effect", "--resource", "deploy")
    assert "revoked" in repo.agent("gate", "check", *revoked, code=1).text
    repo.ask("D-next")


@pytest.mark.parametrize("branch", ["ours", "theirs", "resolve", "subtree"])
def test_two_projects_that_were_merged_and_repaired_stay_legal(branch, tmp_path):
    """Each branch merged a signed library in its own way, and release 0.1.0 repaired the merge."""
    repo = Repo.create(tmp_path / "stored")
    export = Path(__file__).with_name("joined-projects.fast-export")
    repo.git("fast-import", "--quiet", input=export.read_bytes().decode())
    repo.git("reset", "--hard", branch)

    assert repo.json("verify") == {"ok": True, "commits": 16, "findings": []}
    repo.ask("D-next")
    states = {one["decision_id"]: one["status"] for one in repo.json("list", "decisions")}
    assert (states["D-app"], states["D-lib-open"], states["D-next"]) == ("approved", "open", "open")
    repo.agent("gate", "check", "--action", "architecture", "--resource", "rD-lib", code=1)
