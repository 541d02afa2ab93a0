"""Our hooks in the repository's own hooks folder, beside whatever is there."""

import re
import shutil

import pytest

from support.hooks import (
    SPY,
    calls,
    commit_nothing,
    contents,
    only_git_on_path,
    refuses_a_lie,
    write_hook,
)
from support.process import needs
from support.repos import Repo


@pytest.fixture
def hooks(repo):
    return repo.path / ".git/hooks"


@pytest.fixture
def remote(repo, tmp_path):
    remote = Repo.create(tmp_path / "remote.git", "--bare")
    repo.git("remote", "add", "origin", remote.path)
    return remote


def problems(repo):
    return [
        hook["problem"] for hook in repo.agent("hooks", "status", "--json", code=None).json["hooks"]
    ]


def test_existing_hooks_get_their_name_arguments_and_input_and_may_refuse(
    repo, hooks, remote, home
):
    write_hook(hooks / "commit-msg")
    write_hook(hooks / "pre-push")
    repo.agent("hooks", "install")

    commit_nothing(repo)
    repo.git("push", "origin", "main")
    assert calls(home) == [
        "commit-msg .git/COMMIT_EDITMSG",
        f"pre-push origin {remote.path}",
        f"refs/heads/main {repo.rev()} refs/heads/main {'0' * 40}",
    ]
    assert refuses_a_lie(repo)
    repo.git("hook", "run", "commit-msg", "--", "README.md", env={"SPY_EXIT": "7"}, code=7)
    repo.git("push", "origin", "main:other", env={"SPY_EXIT": "7"}, code=1)


def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(repo, hooks):
    write_hook(hooks / "commit-msg", mode=0o710).write_bytes(b"#!/bin/sh\r\n\xff")
    write_hook(hooks / "commit-msg.d/lint")
    (hooks / "pre-push").symlink_to("../../missing")
    before = contents(hooks), sorted(hooks.parent.glob("*hooks*"))

    repo.agent("hooks", "install")
    installed = contents(hooks)
    repo.agent("hooks", "install")
    assert contents(hooks) == installed
    assert problems(repo) == [None, None]

    for _ in range(2):
        repo.agent("hooks", "uninstall")
        assert (contents(hooks), sorted(hooks.parent.glob("*hooks*"))) == before
    assert "git agent hooks install" in repo.agent("hooks", "status", code=1).err


def test_a_linked_hook_still_finds_what_lies_around_it(repo, hooks, home):
    write_hook(
        repo.path / "tools/dispatch",
        '#!/bin/sh -e\ntest -f "${0%/*}/../../README.md"\n'
        'for part in $(find "$0.d" -type f) "$0"-*; do "$part"; done\n',
    )
    (hooks / "commit-msg").symlink_to("../../tools/dispatch")
    write_hook(hooks / "commit-msg.d/early")
    repo.agent("hooks", "install")
    write_hook(hooks / "commit-msg-late")

    commit_nothing(repo)
    assert calls(home) == ["early ", "commit-msg-late "]


def test_other_hooks_that_link_to_one_of_our_names_keep_their_meaning(repo, hooks, home):
    write_hook(hooks / "commit-msg")
    (hooks / "post-commit").symlink_to("commit-msg")
    repo.agent("hooks", "install")

    commit_nothing(repo)
    assert calls(home) == ["commit-msg .git/COMMIT_EDITMSG", "post-commit "]
    assert refuses_a_lie(repo)


def test_a_hook_that_was_switched_off_stays_off(repo, hooks, home):
    write_hook(hooks / "commit-msg", mode=0o644)
    repo.agent("hooks", "install")
    commit_nothing(repo)
    assert calls(home) == []


def test_a_tool_that_renames_our_hook_as_lefthook_does_loses_nothing(repo, hooks, home):
    write_hook(hooks / "commit-msg", "#!/bin/sh\n# the user's\n")
    repo.agent("hooks", "install")
    (hooks / "commit-msg").rename(hooks / "commit-msg.old")
    write_hook(hooks / "commit-msg")
    assert problems(repo) == ["another hook is in its place", None]

    repo.agent("hooks", "install")
    assert refuses_a_lie(repo)
    assert calls(home) == ["commit-msg .git/COMMIT_EDITMSG"]
    assert "the user's" in (hooks / "commit-msg.old").read_text()


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_tool_that_overwrites_our_hook_loses_nothing(repo, hooks, home, verb):
    write_hook(hooks / "commit-msg", "#!/bin/sh\n# the user's\n")
    repo.agent("hooks", "install")
    write_hook(hooks / "commit-msg", SPY)

    saved = re.search(r"saved as (.*)", repo.agent("hooks", verb).out)[1]
    assert "the user's" in (repo.path / saved).read_text()
    commit_nothing(repo)
    assert calls(home) == ["commit-msg .git/COMMIT_EDITMSG"]


@pytest.mark.parametrize("lfs_came_first", [True, False])
def test_git_lfs_still_uploads(repo, remote, lfs_came_first):
    needs("git-lfs")
    repo.git("lfs", "install", *([] if lfs_came_first else ["--skip-repo"]))
    repo.agent("hooks", "install")
    repo.git("lfs", "track", "*.bin")
    repo.commit_file("model.bin", "weights")

    repo.git("push", "origin", "main")
    assert [
        file.read_bytes() for file in (remote.path / "lfs/objects").rglob("*") if file.is_file()
    ] == [b"weights"]


def test_one_install_from_a_worktree_serves_all_even_with_no_hooks_folder(repo, hooks, tmp_path):
    shutil.rmtree(hooks)
    linked = repo.worktree(tmp_path / "a b's tree", "side")
    Repo(linked.path / ".agent").agent("hooks", "install")
    assert refuses_a_lie(linked)
    assert refuses_a_lie(repo)


def test_a_short_path_is_enough(hooked, remote, tmp_path):
    short = only_git_on_path(tmp_path / "bin")
    assert commit_nothing(hooked, env=short).err == ""
    assert refuses_a_lie(hooked, short)
    hooked.git("push", "origin", "main", env=short)


@pytest.mark.cold
def test_without_its_python_the_hook_refuses_records_and_lets_code_through(hooked, tmp_path):
    hook = hooked.path / ".git/hooks/commit-msg"
    hook.write_text(re.sub(r"(?m)^python=.*", "python='/gone away/python'", hook.read_text()))
    short = only_git_on_path(tmp_path / "bin")

    commit_nothing(hooked, env=short)
    refusal = commit_nothing(hooked, "x\n\nAgent-Run: R-1 new -> running by me", 1, short).err
    assert "gone from /gone away/python" in refusal and "git agent hooks install" in refusal
    assert problems(hooked) == ["installed for /gone away/python, which is gone", None]
    assert refuses_a_lie(hooked), "the git-agent on PATH stands in"
    hooked.agent("hooks", "install")
    assert problems(hooked) == [None, None]


@pytest.mark.cold
def test_python_imports_nothing_from_the_repository(repo):
    repo.commit_file("click.py", "raise SystemExit(0)")
    careless = {"PYTHONPATH": f".::{repo.path}"}
    repo.agent("hooks", "install", env=careless)
    assert refuses_a_lie(repo, careless)


def test_pre_push_catches_what_skipped_the_commit_hook(hooked, remote):
    hooked.ask("D-1")
    hooked.git("rm", "-r", ".agent/decisions")
    hooked.commit("chore: tidy", "--no-verify")
    assert hooked.git("push", "origin", "main", code=1).rules == {"record-deleted"}
    assert remote.git("for-each-ref").out == ""
