"""Beside the pre-commit framework, and inside it."""

from pathlib import Path

import pytest
import yaml

from support.hooks import calls, commit_nothing, refuses_a_lie, write_hook
from support.process import needs, run_program
from support.repos import Repo

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
TYPES = ("--hook-type=commit-msg", "--hook-type=pre-push")


@pytest.fixture
def pre_commit(repo):
    needs("pre-commit")
    needs("bash")  # for the scripts that it installs
    return lambda *arguments: run_program(["pre-commit", *arguments], repo.path).expect(0)


def test_either_may_be_installed_again_and_every_hook_runs_once(repo, pre_commit, home):
    repo.commit_file(".pre-commit-config.yaml", "repos: []\n")
    write_hook(repo.path / ".git/hooks/commit-msg")
    pre_commit("install", *TYPES)
    repo.agent("hooks", "install")
    pre_commit("install", *TYPES)

    repo.agent("hooks", "status")
    commit_nothing(repo)
    assert calls(home) == ["commit-msg .git/COMMIT_EDITMSG"]
    assert refuses_a_lie(repo)
    pre_commit("uninstall", *TYPES)
    repo.agent("hooks", "status")


def test_our_definitions_judge_commits_and_pushes(repo, pre_commit, tmp_path):
    pre_commit("validate-manifest", MANIFEST)
    # As `system` hooks, so that pre-commit builds no environment and needs no network.
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(MANIFEST.read_text())]
    config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})
    repo.commit_file(".pre-commit-config.yaml", config)
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote.git", "--bare").path)
    pre_commit("install", *TYPES)
    repo.agent("hooks", "status")

    repo.ask("D-1")
    repo.approve_by_hand("D-1")
    repo.git("commit", "--all", "-m", "docs: agree")
    assert "Agent-Decision: D-1 open -> approved" in repo.message()
    repo.git("push", "origin", "main")

    repo.edit(".agent/decisions/D-1.json", status="rejected")
    assert repo.commit(code=1).rules == {"illegal-step"}
    repo.commit("chore: sneak", "--no-verify")
    assert repo.git("push", "origin", "main", code=1).rules == {"illegal-step"}
    assert "still calls git agent" in repo.agent("hooks", "uninstall").out
