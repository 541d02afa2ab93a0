"""A remote that wants a password, or never answers, must not hang a command."""

import pytest

from git_agent.git import transfer
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from support.repos import Repo


def over_ssh(repo, script):
    """A remote whose `ssh` is a script, so nothing leaves this machine."""
    ssh = repo.write(".git/fake-ssh", f"#!/bin/sh\n{script}\n")
    ssh.chmod(0o755)
    repo.git("config", "core.sshCommand", ssh)
    repo.git("config", "ssh.variant", "simple")
    repo.git("remote", "add", "origin", "example.invalid:project")
    return Repository(Git.here().elsewhere(repo.path))


def test_without_a_terminal_nothing_can_prompt(plain):
    script = 'true </dev/tty || echo "no tty, $GIT_TERMINAL_PROMPT, $SSH_ASKPASS_REQUIRE" >&2'
    with pytest.raises(transfer.Unreachable, match="no tty, 0, never"):
        transfer.fetch(over_ssh(plain, script), "origin")


def test_a_transfer_reports_its_progress(plain, tmp_path):
    def progress(label, items, total):
        phases[label] = len(list(items)), total
        return ()

    phases, remote = {}, Repo.create(tmp_path / "remote", "--bare")
    plain.git("remote", "add", "origin", remote.path)
    repo = Repository(Git.here().elsewhere(plain.path), progress)
    transfer.push(repo, "origin", "main", plain.rev(), {})

    assert phases["Writing objects"] == (3, 3)
    assert remote.rev("main") == plain.rev()


def test_a_fetch_that_hangs_is_given_up(plain):
    with pytest.raises(transfer.Unreachable, match="did not answer in time"):
        transfer.fetch(over_ssh(plain, "exec cat 3>&1 >/dev/null"), "origin", seconds=0.2)
