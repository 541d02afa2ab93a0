"""Beside the real hook managers, and a worktree with a hooks folder of its own."""

import json
from typing import NamedTuple

import pytest

from support.hooks import calls, commit_nothing, refuses_a_lie, write_hook
from support.process import needs, run_program

NOTE = 'echo theirs >>"$HOME/calls"'
_HOOK = {"id": "note", "name": "note", "entry": f"sh -c '{NOTE}'", "language": "system"}
_PRE_COMMIT = {"repos": [{"repo": "local", "hooks": [_HOOK | {"stages": ["commit-msg"]}]}]}
_LEFTHOOK = {"commit-msg": {"commands": {"note": {"run": NOTE}}}}


class Manager(NamedTuple):
    install: str
    file: str
    content: str


MANAGERS = [
    Manager("pre-commit install -t commit-msg", ".pre-commit-config.yaml", json.dumps(_PRE_COMMIT)),
    Manager("prek install -t commit-msg", ".pre-commit-config.yaml", json.dumps(_PRE_COMMIT)),
    Manager("lefthook install", "lefthook.yml", json.dumps(_LEFTHOOK)),
    Manager("husky", ".husky/commit-msg", NOTE),
]


def assert_both_run_once(repo, home):
    repo.agent("hooks", "status")
    calls(home)
    commit_nothing(repo)
    assert calls(home) == ["theirs"]
    assert refuses_a_lie(repo)


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("manager", MANAGERS, ids=lambda one: one.install.split()[0])
def test_in_any_order_both_run_or_status_says_what_is_off(repo, home, manager, ours_first):
    needs(manager.install.split()[0])
    repo.commit_file(manager.file, manager.content)
    if ours_first:
        repo.agent("hooks", "install")
    for _ in range(3):
        run_program(manager.install.split(), repo.path).expect(0)
        assert (repo.agent("hooks", "status", code=None).code == 0) == refuses_a_lie(repo)
        repo.agent("hooks", "install")
        assert_both_run_once(repo, home)

    repo.write(manager.file, manager.content + "\n")
    repo.git("add", manager.file)
    unstaged = repo.write("README.md", "Unstaged.\n").stat().st_mtime_ns
    repo.ask("D-1")
    assert (repo.path / "README.md").stat().st_mtime_ns == unstaged
    assert repo.status().count("\n") == 2


@pytest.mark.parametrize("called", ["${0%/*}/commit-msg.inner", ".git/hooks/commit-msg.inner"])
def test_a_tool_that_wraps_whatever_it_finds_makes_no_loop(repo, home, called):
    hook = repo.path / ".git/hooks/commit-msg"

    def wrap(version):
        if hook.exists():
            hook.replace(hook.with_suffix(".inner"))
        give_up = '[ "$(wc -l <"$HOME/calls")" -lt 9 ] || exit 1'
        call = f'[ ! -x "{called}" ] || exec "{called}" "$@"'
        write_hook(hook, f"#!/bin/sh\n# {version}\n{NOTE}\n{give_up}\n{call}\n")

    wrap(1)
    repo.agent("hooks", "install")
    wrap(2)
    commit_nothing(repo)
    assert calls(home) == ["theirs"] * 2

    repo.agent("hooks", "install")
    assert_both_run_once(repo, home)


def test_a_worktrees_own_folder_runs_there_and_ours_run_everywhere(hooked, home, tmp_path):
    hooked.git("config", "extensions.worktreeConfig", "true")
    side = hooked.worktree(tmp_path / "side", "side")
    write_hook(home / "side hooks/commit-msg", f"#!/bin/sh\n{NOTE}\n")
    side.git("config", "--worktree", "core.hooksPath", "~/side hooks")
    settings = hooked.path / ".git/worktrees/side/config.worktree"
    before = settings.read_text()
    side.agent("hooks", "status", code=1)

    for checkout in (side, hooked):
        checkout.agent("hooks", "install")
        assert refuses_a_lie(hooked)
        assert_both_run_once(side, home)
    assert_both_run_once(side.worktree(tmp_path / "copy", "copy"), home)

    hooked.agent("hooks", "uninstall")
    assert settings.read_text() == before
    assert not refuses_a_lie(side)
