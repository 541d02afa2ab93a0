"""The client's hook, with remotes that have no hook of their own."""

import pytest

from support.faults import self_approve, slip_in
from support.prepared import built_once
from support.repos import Repo


@pytest.fixture
@built_once
def origin(hooked, tmp_path):
    hooked.ask("D-1")
    origin = Repo.create(tmp_path / "origin.git", "--bare")
    hooked.git("remote", "add", "origin", origin.path)
    hooked.git("push", "--set-upstream", "origin", "main")
    return origin


def test_an_illegal_commit_never_leaves_by_name_or_by_url(hooked, origin, tmp_path):
    unknown = Repo.create(tmp_path / "unknown.git", "--bare")
    self_approve(hooked, "D-1")

    for remote in ("origin", origin.path, unknown.path):
        assert hooked.git("push", remote, "HEAD:refs/heads/x", code=1).rules == {"self-approval"}
    assert unknown.git("for-each-ref").out == ""


def test_the_default_branch_does_not_go_back_by_name_or_by_url(hooked, origin):
    for remote in ("origin", origin.path):
        assert hooked.git("push", "-f", remote, "main~:main", code=1).rules == {"record-deleted"}


def test_a_fork_takes_what_the_project_holds_and_is_not_guarded_like_it(hooked, origin, tmp_path):
    self_approve(hooked, "D-1")
    slip_in(origin, hooked, "main:main")
    hooked.git("fetch")
    hooked.git("remote", "add", "fork", Repo.create(tmp_path / "fork.git", "--bare").path)
    hooked.ask("D-2")

    hooked.git("push", "fork", "main")
    hooked.git("push", "--force", "fork", "main~:main")


def test_unfetched_commits_stop_a_push_to_the_default_branch_alone(hooked, origin, tmp_path):
    other = origin.clone(tmp_path / "other")
    other.ask("D-2")
    other.push("main", "main:side")
    hooked.ask("D-3")

    hooked.git("push", "--force", "origin", "main:side")
    assert "git pull --rebase" in hooked.git("push", "--force", code=1).err
    hooked.git("pull", "--rebase")
    hooked.git("push")
    assert len(origin.json("list", "decisions")) == 3
