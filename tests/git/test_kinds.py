"""The same work in each kind of repository."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support.faults import self_approve
from support.repos import Repo


@pytest.fixture
def new_git(monkeypatch):
    """Puts a git with reftable first on PATH: the one that NEW_GIT names, or the usual one."""
    git = os.environ.get("NEW_GIT") or shutil.which("git")
    if b"ref-format" not in subprocess.run([git, "init", "-h"], capture_output=True).stdout:
        pytest.skip("needs git 2.45 or later, on PATH or named by NEW_GIT")
    monkeypatch.setenv("PATH", str(Path(git).parent), prepend=os.pathsep)


def on_disk(repo):
    return sorted(path.name for path in repo.path.iterdir())


def work_in(repo):
    """Create, change and read a record, and leave what the user staged alone."""
    repo.write("README.md", "Staged.\n")
    repo.git("add", "README.md")
    repo.ask("D-new", "--wait")
    repo.agent("decision", "approve", "D-new")

    assert [one["to"] for one in repo.json("log", "D-new")] == ["approved", "open"]
    assert repo.status()[1:] == "  README.md\n"
    repo.git("fsck", "--strict")


def test_a_linked_worktree_writes_to_its_own_branch_and_shares_the_hooks(hooked, tmp_path):
    linked = hooked.worktree(tmp_path / "linked", "side")
    work_in(linked)

    assert hooked.json("list", "decisions") == []
    linked.edit(".agent/decisions/D-new.json", status="rejected")
    assert linked.commit(code=1).rules == {"illegal-step"}


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_a_sparse_checkout_needs_no_records_on_disk(repo, index):
    repo.commit_file("far/code", "")
    repo.git("sparse-checkout", "set", "--cone", index, "near")
    work_in(repo)

    assert on_disk(repo) == [".git", "README.md"]
    assert ("far/\n" in repo.git("ls-files", "--sparse").out) == (index == "--sparse-index")


def test_a_refused_write_in_a_sparse_checkout_is_taken_back(repo):
    repo.ask("D-1")
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    repo.write(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)

    repo.agent("decision", "approve", "D-1", code=3)
    assert repo.status() == ""
    assert on_disk(repo) == [".git", "README.md"]


def test_a_split_index_of_version_4_stays_so(repo):
    repo.git("config", "core.splitIndex", "true")
    repo.git("update-index", "--index-version=4", "--split-index")
    work_in(repo)

    assert (repo.path / ".git/index").read_bytes()[:8] == b"DIRC\0\0\0\4"
    assert "sharedindex" in repo.git("rev-parse", "--shared-index-path").out


def test_a_file_that_was_only_touched_is_no_obstacle(repo):
    repo.ask("D-1")
    os.utime(repo.path / ".agent/decisions/D-1.json", (0, 0))

    repo.agent("decision", "approve", "D-1")
    assert repo.status() == ""


def test_the_work_tree_may_be_named_from_outside(repo, tmp_path):
    env = {"GIT_DIR": "work/.git", "GIT_WORK_TREE": "work"}
    Repo(tmp_path).agent("mission", "create", "Move", "--milestone", "Go", env=env)

    assert (len(repo.json("list", "missions")), repo.status()) == (1, "")


def test_objects_may_be_borrowed_from_an_alternate(repo, tmp_path):
    work_in(repo.clone(tmp_path / "borrower", "--shared"))


def test_in_a_shared_repository_the_group_may_write_where_we_did(tmp_path):
    repo = Repo.create(tmp_path / "work", "--shared=group")
    repo.agent("init", "--no-hooks")
    work_in(repo)

    made = [repo.path / ".git/agent.flock", *(repo.path / ".git/objects").iterdir()]
    assert [path for path in made if not path.stat().st_mode & stat.S_IWGRP] == []


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_the_records_in_bulk_and_none_of_the_code(repo, tmp_path, omitted):
    code = repo.rev(repo.commit_file("far/code", "Large.") + ":far/code")
    for n in range(3):
        repo.ask(f"D-{n}")
        repo.agent("decision", "approve", f"D-{n}")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", "--no-local", "--sparse", f"--filter={omitted}")
    trace = tmp_path / "trace"

    assert len(clone.agent("list", "decisions", "--json", env={"GIT_TRACE": str(trace)}).json) == 3
    clone.agent("verify", env={"GIT_TRACE": str(trace)})
    assert 1 <= trace.read_text().count("built-in: git fetch") <= 2
    assert f"?{code}" in clone.git("rev-list", "--objects", "--missing=print", "HEAD").out
    work_in(clone)


def test_reftable_works_on_both_sides_of_a_push(new_git, tmp_path):
    repo = Repo.create(tmp_path / "work", "--ref-format=reftable")
    server = Repo.create(tmp_path / "server.git", "--ref-format=reftable", "--bare")
    repo.agent("init")
    server.agent("hooks", "install", "--server")
    repo.git("remote", "add", "origin", server.path)
    work_in(repo)
    repo.git("push", "origin", "main")

    repo.ask("D-1")
    self_approve(repo, "D-1")
    assert repo.push(code=1).rules == {"self-approval"}
    repo.git("revert", "--no-commit", "HEAD")
    assert (
        "git revert is in progress"
        in repo.agent("mission", "create", "Move", "--milestone", "Go", code=1).err
    )


def test_a_shallow_clone_reads_and_writes_but_proves_nothing(repo, tmp_path):
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1")
    shallow = repo.clone(tmp_path / "shallow", "--no-local", "--depth=1")

    assert shallow.state_of("D-1") == "approved"
    work_in(shallow)
    for check in (["verify"], ["gate", "check", "--action", "architecture", "--resource", "x"]):
        assert "git fetch --unshallow" in shallow.agent(*check, code=3).err
    shallow.git("fetch", "--unshallow")
    assert [one["to"] for one in shallow.json("log", "D-1")] == ["approved", "open"]


def test_an_old_git_is_named_as_the_cause(repo, tmp_path):
    repo.write("../old/git", "#!/bin/sh\necho 'git version 2.35.8 (Apple Git-1)'\n").chmod(0o755)
    answer = repo.agent("list", "--json", env={"PATH": str(tmp_path / "old")}, code=3)

    assert json.loads(answer.out)["error"]["hints"] == ["install git 2.36 or later"]
