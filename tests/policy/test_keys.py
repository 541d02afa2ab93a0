"""Enrolling a key and signing with it, through the real ssh-keygen and ssh-agent."""

import subprocess

import pytest

from git_agent.git import ssh_keygen
from support.keys import Key
from support.process import needs, run_program
from support.repos import LEAD

INIT = ("init", "--no-hooks", "--approver", LEAD)
GATE = ("gate", "check", "--action", "architecture", "--resource", "queue-D-1")


@pytest.fixture
def ssh_agent(tmp_path):
    """The socket's path is relative, since a test's folder may be too long for one."""
    needs("ssh-agent")
    command = ["ssh-agent", "-D", "-a", "../agent.sock"]
    with subprocess.Popen(command, cwd=tmp_path / "work", stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield {"SSH_AUTH_SOCK": "../agent.sock"}
        process.terminate()


def typing(passphrase, folder):
    script = folder / "askpass"
    script.write_text(f"#!/bin/sh\necho '{passphrase}'\n")
    script.chmod(0o755)
    return {"SSH_ASKPASS": str(script), "SSH_ASKPASS_REQUIRE": "force"}


@pytest.mark.parametrize("kind", ["ed25519", "rsa", "ecdsa"])
def test_a_key_signs_from_its_file_and_from_ssh_agent(plain, ssh_agent, tmp_path, kind):
    key = Key.create(tmp_path, LEAD, "-t", kind, "-C", "ana@laptop")
    plain.agent(*INIT, "--key", key.public)
    assert "laptop" not in (plain.path / ".agent/policy.toml").read_text()
    plain.ask("D-1")
    plain.agent("decision", "approve", "D-1", "--key", key.private)
    plain.agent(*GATE)

    run_program(["ssh-add", key.private], plain.path, ssh_agent).expect(0)
    key.private.unlink()
    plain.agent("decision", "revoke", "D-1", "--key", key.public, code=3)
    plain.agent("decision", "revoke", "D-1", "--key", key.public, env=ssh_agent)
    plain.agent(*GATE, code=1)


def test_a_private_key_is_refused_where_a_public_one_belongs(plain, ana):
    assert "this is a private key" in plain.agent(*INIT, "--key", ana.private, code=2).err
    assert not (plain.path / ".agent").exists()


def test_a_key_without_a_passphrase_is_pointed_out(plain, ana):
    assert "has no passphrase" in plain.agent(*INIT, "--key", ana.public).err


def test_a_new_key_has_a_passphrase_and_signs_only_with_it(plain, home, tmp_path):
    needs("ssh-keygen")
    plain.agent(*INIT, "--new-key", env=typing("open sesame", tmp_path))
    private = home / ".ssh" / f"git-agent-{LEAD}"
    assert sorted(private.parent.iterdir()) == [private, private.with_name(f"{private.name}.pub")]
    assert not ssh_keygen.is_unlocked(private)

    plain.ask("D-1")
    assert "needs a terminal" in plain.agent("decision", "approve", "D-1", code=3).err
    plain.agent("decision", "approve", "D-1", env=typing("open sesame", tmp_path))
    plain.agent(*GATE)


def test_a_new_key_is_never_bare_nor_in_the_repository_nor_over_another(plain, home, tmp_path, ana):
    before, content = plain.rev(), ana.private.read_bytes()
    assert "no terminal" in plain.agent(*INIT, "--new-key", code=3).err
    assert "is empty" in plain.agent(*INIT, "--new-key", env=typing("", tmp_path), code=1).err
    typed = typing("open sesame", tmp_path)
    assert "inside this" in plain.agent(*INIT, "--new-key", "key", env=typed, code=2).err
    assert "exists" in plain.agent(*INIT, "--new-key", ana.private, env=typed, code=1).err

    assert list((home / ".ssh").iterdir()) == []
    assert (plain.rev(), plain.status(), ana.private.read_bytes()) == (before, "", content)


def test_init_enrols_only_a_first_approver(repo, ana, bo):
    repo.agent(*INIT, "--key", ana.public)
    refusal = repo.agent("init", "--approver", bo.name, "--key", bo.public, code=1)

    assert "git agent policy add-approver" in refusal.err
    assert [one["name"] for one in repo.json("policy", "show")["approver"]] == [LEAD]
