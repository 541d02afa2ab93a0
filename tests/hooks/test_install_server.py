"""Putting the push hook on a server. What it then decides is tested with the pushes."""

import re

import pytest

from support.hooks import calls, contents, only_git_on_path, write_hook
from support.repos import Repo

FOLDER_RUNNER = """\
#!/bin/sh
lines=$(cat) hookname=pre-receive
for one in "$GIT_DIR"/hooks/${hookname}.d/*; do echo "$lines" | "$one" || exit; done
"""


@pytest.fixture
def bare(repo, tmp_path):
    """An origin with no hook yet. `repo` has a legal main, and an illegal branch called bad."""
    bare = Repo.create(tmp_path / "the server.git", "--bare")
    repo.git("remote", "add", "origin", bare.path)
    repo.git("switch", "--create", "bad")
    repo.commit_file(".agent/decisions/D-1.json", "{")
    return bare


def assert_guarded(repo):
    repo.push("main")
    assert repo.push("bad", code=1).rules == {"unreadable"}


def test_an_existing_hook_gets_every_line_and_comes_back(repo, bare, home):
    write_hook(bare.path / "hooks/pre-receive")
    before = contents(bare.path / "hooks")
    bare.agent("hooks", "install", "--server")

    repo.push("main", "main:copy")
    zeros, tip = "0" * 40, repo.rev("main")
    lines = [f"{zeros} {tip} refs/heads/{name}" for name in ("main", "copy")]
    assert calls(home) == ["pre-receive ", *lines]
    repo.git("push", "origin", "main:third", env={"SPY_EXIT": "1"}, code=1)
    assert_guarded(repo)
    assert bare.json("hooks", "status")["hooks"][0]["in_force"]

    bare.agent("hooks", "uninstall", "--server")
    assert contents(bare.path / "hooks") == before


def test_without_its_python_the_server_takes_nothing(repo, bare, tmp_path):
    bare.agent("hooks", "install", "--server")
    hook = bare.path / "hooks/pre-receive"
    hook.write_text(re.sub(r"(?m)^python=.*", "python=/gone", hook.read_text()))
    refusal = repo.git("push", "origin", "main", env=only_git_on_path(tmp_path / "bin"), code=1)
    assert "git agent hooks install --server" in refusal.err


def test_on_gitea_the_forges_hook_is_left_alone(repo, bare):
    forges = write_hook(bare.path / "hooks/pre-receive", FOLDER_RUNNER)
    bare.agent("hooks", "install", "--server")
    assert forges.read_text() == FOLDER_RUNNER
    assert_guarded(repo)

    bare.agent("hooks", "uninstall", "--server")
    assert list((bare.path / "hooks/pre-receive.d").iterdir()) == []


def test_for_gitlab_the_hook_is_one_file_that_works_wherever_it_is_copied(repo, bare, home):
    options = ("--server", "--into", "custom_hooks/pre-receive.d")
    Repo(home).agent("hooks", "install", *options)
    Repo(home).agent("hooks", "status", *options)
    (home / "custom_hooks/pre-receive.d").rename(bare.path / "hooks/pre-receive.d")
    write_hook(bare.path / "hooks/pre-receive", FOLDER_RUNNER)

    assert_guarded(repo)
    from_the_web = repo.git("push", "origin", "bad", env={"GL_PROTOCOL": "web"}, code=1)
    assert "remote: GL-HOOK-ERR: error: " in from_the_web.err


def test_a_shared_hooks_folder_still_runs_and_a_move_leaves_the_server_guarded(repo, bare, home):
    write_hook(home / "hooks/post-receive")
    bare.git("config", "core.hooksPath", home / "hooks")
    bare.agent("hooks", "install", "--server")
    repo.git("remote", "set-url", "origin", bare.path.rename(bare.path.with_name("moved.git")))

    assert_guarded(repo)
    assert calls(home) == ["post-receive ", f"{'0' * 40} {repo.rev('main')} refs/heads/main"]


def test_the_wrong_place_is_refused_with_the_way_out(repo, bare, tmp_path):
    assert "git -C PROJECT.git" in repo.agent("hooks", "install", "--server", code=1).err
    assert "hooks install --server" in bare.agent("hooks", "install", code=1).err
    gitlabs = Repo.create(tmp_path / "@hashed/6b/86/6b86.git", "--bare")
    assert "--into custom_hooks" in gitlabs.agent("hooks", "install", "--server", code=1).err
    assert not list(tmp_path.glob("**/hooks/pre-receive"))
