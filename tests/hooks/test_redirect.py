"""Hooks folders that are not ours to write in."""

import pytest

from support.hooks import calls, commit_nothing, contents, refuses_a_lie, write_hook
from support.repos import Repo

RAN = ["pre-commit ", "commit-msg .git/COMMIT_EDITMSG"]


def spies(folder):
    for name in ("pre-commit", "commit-msg"):
        write_hook(folder / name)


@pytest.fixture
def tracked(repo):
    spies(repo.path / ".githooks")
    repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")
    return repo


def test_a_tracked_folder_is_untouched_and_still_runs(tracked, home, tmp_path):
    config = (tracked.path / ".git/config").read_bytes()
    for _ in range(2):
        tracked.agent("hooks", "install")
    assert tracked.git("status", "--porcelain", "--ignored").out == ""
    assert refuses_a_lie(tracked)
    assert calls(home) == RAN
    commit_nothing(tracked, code=1, env={"SPY_EXIT": "1"})
    assert refuses_a_lie(tracked.worktree(tmp_path / "linked", "side"))

    tracked.agent("hooks", "uninstall")
    assert (tracked.path / ".git/config").read_bytes() == config
    assert not (tracked.path / ".git/git-agent-hooks").exists()


def test_a_global_folder_is_untouched_and_other_repositories_see_nothing(repo, home, tmp_path):
    spies(home / "my hooks")
    repo.git("config", "--global", "core.hooksPath", "~/my hooks")
    before = contents(home)
    repo.agent("hooks", "install")
    assert contents(home) == before

    assert refuses_a_lie(repo)
    assert calls(home) == RAN
    assert not refuses_a_lie(Repo.create(tmp_path / "other"))


def test_ours_outlive_a_manager_that_regenerates_its_folder_as_husky_does(repo, home, tmp_path):
    def npm_install():
        repo.git("config", "core.hooksPath", ".husky/_")
        repo.write(".husky/_/.gitignore", "*")
        write_hook(repo.path / ".husky/_/commit-msg", '#!/bin/sh\nsh "${0%/_/*}/${0##*/}" "$@"\n')

    write_hook(repo.path / ".husky/commit-msg", mode=0o644)
    repo.commit()
    npm_install()
    repo.agent("hooks", "install")
    npm_install()

    assert refuses_a_lie(repo)
    assert calls(home) == RAN[1:]
    assert repo.status() == ""
    assert refuses_a_lie(repo.worktree(tmp_path / "no npm install here", "side"))


def test_later_hooks_and_a_later_setting_are_followed(tracked, home):
    tracked.agent("hooks", "install")
    write_hook(tracked.path / ".githooks/post-commit")
    commit_nothing(tracked)
    assert calls(home) == [*RAN, "post-commit "]

    tracked.git("config", "--unset", "core.hooksPath")
    write_hook(tracked.path / ".git/hooks/post-commit")
    commit_nothing(tracked)
    assert calls(home) == ["post-commit "]


def test_a_hook_that_fires_often_is_forwarded_only_once_it_exists(tracked, home):
    tracked.agent("hooks", "install")
    assert not (tracked.path / ".git/git-agent-hooks/reference-transaction").exists()
    write_hook(tracked.path / ".githooks/reference-transaction")
    assert "reference-transaction" in tracked.agent("hooks", "status", code=1).out

    tracked.agent("hooks", "install")
    tracked.git("branch", "side")
    assert f"{'0' * 40} {tracked.rev()} refs/heads/side" in calls(home)


def test_after_a_move_the_users_hooks_run_and_status_says_that_ours_do_not(tracked, home):
    tracked.agent("hooks", "install")
    moved = Repo(tracked.path.rename(tracked.path.with_name("moved [*]")))
    commit_nothing(moved)
    assert calls(home) == RAN

    moved.agent("hooks", "status", code=1)
    moved.agent("hooks", "install")
    assert refuses_a_lie(moved)


def test_a_setting_that_arrives_after_our_hooks_is_noticed(hooked):
    hooked.git("config", "core.hooksPath", ".githooks")
    assert "core.hooksPath" in hooked.agent("hooks", "status", code=1).out
    assert "git agent hooks install" in hooked.ask("D-1").err

    hooked.agent("hooks", "install")
    assert hooked.ask("D-2").err == ""
    assert refuses_a_lie(hooked)
    assert not (hooked.path / ".git/hooks/commit-msg").exists()


def test_installing_again_overrides_a_setting_written_below_ours(tracked):
    tracked.agent("hooks", "install")
    with (tracked.path / ".git/config").open("a") as config:
        config.write("[core]\n\thooksPath = .githooks\n")
    tracked.agent("hooks", "install")
    assert refuses_a_lie(tracked)


def test_a_hook_that_asks_git_for_its_folder_is_told_its_own(tracked, home, tmp_path):
    other = Repo.create(tmp_path / "other")
    ask = 'git rev-parse --git-path hooks >>"$HOME/calls"'
    elsewhere = f"unset GIT_DIR; cd '{other.path}'"
    write_hook(tracked.path / "moved/post-commit", f"#!/bin/sh\n{ask}; {elsewhere}; {ask}\n")
    tracked.commit()
    tracked.agent("hooks", "install")
    tracked.git("config", "core.hooksPath", "moved")

    for checkout in (tracked, tracked.worktree(tmp_path / "linked", "side")):
        calls(home)
        commit_nothing(checkout)
        assert calls(home) == ["moved", ".git/hooks"]


def test_a_hooks_folder_that_links_into_the_work_tree_is_untouched(tracked, home):
    tracked.git("config", "--unset", "core.hooksPath")
    (tracked.path / ".git/hooks").rename(tracked.path / ".git/samples")
    (tracked.path / ".git/hooks").symlink_to("../.githooks")
    tracked.agent("hooks", "install")
    assert tracked.status() == ""
    assert refuses_a_lie(tracked)
    assert calls(home) == RAN


def test_hooks_that_are_turned_off_stay_off_until_the_hint_is_taken(plain):
    plain.git("config", "--global", "core.hooksPath", "/dev/null")
    assert "turns every hook off" in plain.agent("init").err
    assert "git config core.hooksPath .git/hooks" in plain.agent("hooks", "install", code=3).err

    plain.git("config", "core.hooksPath", ".git/hooks")
    plain.agent("hooks", "install")
    assert refuses_a_lie(plain)
    assert refuses_a_lie(plain.worktree(plain.path.with_name("linked"), "side"))
