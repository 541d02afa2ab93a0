"""Commands, hooks, the server and review in a repository that names its objects by SHA-256."""

import pytest

from support.hooks import refuses_a_lie
from support.repos import AGENT, Repo
from support.reviews import LINES, ask_to_merge, branch, findings, on_main, protect

FORMAT = "--object-format=sha256"


@pytest.fixture
def origin(tmp_path):
    origin = Repo.create(tmp_path / "server.git", "--bare", FORMAT)
    origin.agent("hooks", "install", "--server")
    return origin


@pytest.fixture
def project(tmp_path, origin, ana):
    project = Repo.create(tmp_path / "work", FORMAT)
    project.agent("init", "--approver", ana.name, "--key", ana.public)
    project.commit_file("src/app.py", LINES)
    protect(project, ana)
    project.git("remote", "add", "origin", origin.path)
    project.git("push", "--set-upstream", "origin", "main")
    return project


def test_a_change_is_asked_for_approved_reviewed_and_squashed(project, ana):
    assert refuses_a_lie(project)
    branch(project)
    project.mission(milestones=1)
    project.agent("milestone", "start", "M-x/1", "--as", AGENT)
    project.commit_file("src/app.py", LINES.replace("line 2\n", "two\n"))
    project.agent("milestone", "pass", "M-x/1", "--as", AGENT)
    ask_to_merge(project)
    assert project.push("HEAD:main", code=1).rules
    project.agent("decision", "approve", "D-m", "--key", ana.private)
    on_main(project, "README.md", "Moved on.\n")
    assert findings(project, "main..HEAD", code=0) == [("authorised-change", "src/app.py", 2)]

    project.git("switch", "main")
    project.git("merge", "--squash", "topic")
    project.git("commit", "--no-edit")
    project.git("push")
    project.agent("verify")
    assert [one["id"] for one in project.json("why", "src/app.py:2")["decisions"]] == ["D-m"]
    project.git("fsck", "--strict")


def test_a_change_cannot_steer_its_trial_merge_by_attributes(project):
    branch(project)
    project.write(".gitattributes", "* merge=union\n")
    project.commit_file("notes", "Ours.\n")
    on_main(project, "notes", "Theirs.\n")
    assert ("merge-conflict", "notes", 1) in findings(project, "main..HEAD", code=1)


def test_the_push_hook_leaves_a_repository_with_no_project_alone(origin, tmp_path):
    other = Repo.create(tmp_path / "other", FORMAT)
    other.commit_file("README.md", "No project.\n")
    other.git("push", origin.path, "main")
