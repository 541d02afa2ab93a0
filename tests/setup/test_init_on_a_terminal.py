"""A plain `init` offers a key to a person, and says what is not enforced to anyone else."""

import pytest

from git_agent.git import ssh_keygen
from support.keys import Key
from support.repos import LEAD
from support.terminal import converse

INIT = ("init", "--no-hooks")
PHRASE = "open sesame"


def own_key(home, passphrase):
    (home / ".ssh").mkdir()
    return Key.create(home / ".ssh", "id_ed25519", "-t", "ed25519", "-a", "1", "-N", passphrase)


def enrolled(repo):
    approvers = repo.json("policy", "show")["approver"]
    return [(one["name"], key) for one in approvers for key in one["keys"]]


def test_the_users_own_key_is_enrolled_and_then_opens_a_gate(plain, home):
    own_key(home, PHRASE)
    converse(plain, INIT, ("id_ed25519? [Y/n]", "")).expect(0)

    plain.ask("D-1")
    replies = ("Sign this?", "y"), ("passphrase", PHRASE)
    converse(plain, ("decision", "approve", "D-1"), *replies).expect(0)
    plain.agent("gate", "check", "--action", "architecture", "--resource", "queue-D-1")


def test_a_key_without_a_passphrase_is_passed_over_for_a_new_one(plain, home):
    own_key(home, "")
    replies = ("a new key", "y"), ("Enter passphrase", PHRASE), ("again", PHRASE)
    assert "id_ed25519 has no passphrase" in converse(plain, INIT, *replies).expect(0).out

    made = home / ".ssh" / f"git-agent-{LEAD}"
    assert enrolled(plain) == [(LEAD, ssh_keygen.public_half(made))]
    assert not ssh_keygen.is_unlocked(made)


@pytest.mark.parametrize(
    ("replies", "env"), [([("a new key", "n")], {}), ([], {"CODEX_THREAD_ID": "7"})]
)
def test_a_no_or_an_agent_leaves_the_project_unsigned(plain, home, replies, env):
    assert "not enforced" in converse(plain, INIT, *replies, env=env).expect(0).out
    assert enrolled(plain) == [] and not (home / ".ssh").exists()


def test_nothing_is_offered_without_a_terminal_or_in_a_project_that_is_set_up(plain, home):
    own_key(home, PHRASE)
    assert "not enforced" in plain.agent(*INIT).err
    converse(plain, INIT).expect(0)
    assert enrolled(plain) == []
