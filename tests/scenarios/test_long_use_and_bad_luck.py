"""What months of use, a wrong clock, a kill or a race do to a project."""

import shutil

import pytest

from git_agent import limits
from git_agent.command.failure import without_circular_advice
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.waitpoint import WAITPOINT_RELEASE
from support.hooks import commit_nothing, write_hook
from support.process import run_program
from support.repos import AGENT, Repo


def test_a_full_command_log_blocks_nothing(repo):
    repo.mission(milestones=1)
    log = ".agent/missions/M-x/command-log.md"
    repo.commit_file(log, "x" * (limits.RECORD_BYTES - 1) + "\n")
    repo.agent("milestone", "start", "M-x/1", "--as", AGENT)
    assert "is full" in repo.agent("milestone", "pass", "M-x/1", "--as", AGENT).err
    repo.agent("mission", "complete", "M-x", "--as", AGENT)


def test_run_exec_keeps_git_dir_to_itself_and_runs_nothing_under_a_stale_lock(repo, tmp_path):
    repo.mission()
    repo.agent("run", "start", "M-x")
    located = {"GIT_DIR": str(repo.path / ".git")}
    repo.agent("run", "exec", "--", "sh", "-c", '[ -z "$GIT_DIR" ]', env=located)

    repo.write(".git/index.lock", "")
    assert "index.lock" in repo.agent("run", "exec", "--", "touch", tmp_path / "ran", code=3).err
    assert not (tmp_path / "ran").exists()


def test_resume_takes_the_handoff_that_history_added_last(repo):
    repo.mission()
    for id, created_at in (("H-first", "2099-01-01T00:00:00Z"), ("H-second", None)):
        repo.agent("handoff", "create", "M-x/1", "--id", id, "--next", "Go on", "--as", AGENT)
        if created_at:
            repo.edit(f".agent/missions/M-x/handoffs/{id}.json", created_at=created_at)
            repo.git("commit", "--all", "--amend", "--no-edit")
    assert {one["id"] for one in repo.json("resume")["last_handoff"]} == {"H-second"}


def test_why_looks_past_a_listed_reformat(repo):
    wrote = repo.commit_file("cap.py", "cap=3\n")
    reformat = repo.commit_file("cap.py", "cap = 3\n")
    listed = f"\ufeff{reformat.upper()} # black\r\nabc123\r\n{'1' * 40}\r\n"
    repo.commit_file(".git-blame-ignore-revs", listed)
    assert [repo.json("why", one)["commit"] for one in ("cap.py:1", "cap.py")] == [wrote] * 2


@pytest.mark.parametrize("runs_again", [True, False])
def test_a_killed_resolve_keeps_its_notes(hooked, runs_again):
    hooked.mission(milestones=1)
    hooked.git("switch", "--create", "side")
    hooked.agent("milestone", "add", "M-x", "Theirs")
    hooked.git("switch", "main")
    hooked.agent("milestone", "add", "M-x", "Ours")
    hooked.git("merge", "side", code=1)
    before = (hooked.path / ".git/MERGE_MSG").read_bytes()
    hooked.agent("resolve")
    hooked.write(".git/MERGE_MSG", before)  # As if it had died after staging.

    if runs_again:
        assert "was MS-002" in hooked.agent("resolve").out
    hooked.git("merge", "--continue")
    assert hooked.message().count("Agent-Resolve: M-x/MS-003") == 1


def test_a_repaired_branch_can_be_squashed(hooked):
    hooked.git("switch", "--create", "side")
    hooked.write("code", "1\n")
    hooked.commit("feat: x\n\nAgent-Decision: D-none open -> approved by me", "--no-verify")
    hooked.agent("repair")
    hooked.git("switch", "main")
    hooked.git("merge", "--squash", "side")
    hooked.git("commit", "--no-edit")
    hooked.agent("verify")


def test_a_push_that_is_overtaken_while_it_is_judged_is_told_so(repo, server, tmp_path):
    old, tips = repo.rev(), []
    for name in ("winner", "loser"):
        repo.git("switch", "--create", name, old)
        repo.ask(f"D-{name}")
        repo.push()
        tips.append(repo.rev())
    git = shutil.which("git")
    overtake = f"case $* in *for-each-ref*) {git} update-ref refs/heads/main {tips[0]} ;; esac"
    write_hook(tmp_path / "bin/git", f'#!/bin/sh\n{git} "$@" || exit\n{overtake}\n')

    env = {"PATH": str(tmp_path / "bin"), "GIT_DIR": "."}
    line = f"{old} {tips[1]} refs/heads/main\n"
    refusal = run_program(["hooks/pre-receive"], server.path, env, line).expect(3)
    assert "moved during the push" in refusal.err and not refusal.rules


def test_no_advice_names_the_command_that_was_refused():
    fixes = ["git agent decision approve D-1", "git agent decision approve D-1 --key FILE"]
    findings = [Finding(WAITPOINT_RELEASE, "path", "cause", fix, "W-1") for fix in fixes]
    error = Illegal("no", findings, "git agent decision approve D-1 -m Yes", "git agent status")
    without_circular_advice(error, ["decision", "approve", "D-1", "-m", "Yes", "--json"])
    assert [one.fix for one in error.findings] == ["git agent show W-1", fixes[1]]
    assert error.hints == ("git agent status",)


def test_a_templates_hook_guards_projects_and_leaves_other_repositories_alone(repo, home, tmp_path):
    Repo(home).agent("hooks", "install", "--server", "--into", "template/hooks")
    repo.git("config", "--global", "init.templateDir", home / "template")
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    server = Repo.create(tmp_path / "server.git", "--bare")
    assert "--git-dir=." in server.agent("hooks", "status", code=3).err
    server.git("--git-dir=.", "agent", "hooks", "status")
    repo.git("push", server.path, "main")
    repo.commit_file(".agent/decisions/D-1.json", "{")
    assert repo.git("push", server.path, "main", code=1).rules == {"unreadable"}

    other, its_server = Repo.create(tmp_path / "other"), Repo.create(tmp_path / "o.git", "--bare")
    commit_nothing(other, "x\n\nAgent-Run: R-1 new -> running by me")
    other.git("push", its_server.path, "main", "main:agent-board", "main:refs/replace/x")
    other.git("push", its_server.path, ":agent-board")
