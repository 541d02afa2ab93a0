"""Guards in the policy."""

import tomllib

import pytest

from git_agent.errors import Refused
from git_agent.policy import edit_text

POLICY = ".agent/policy.toml"
TEXT = 'format = 2\nproject = "p"\n\n# Ours\n[[Guard]]\nCommands = ["a*", "b*"]\n'


def test_a_pattern_has_one_action_and_an_emptied_guard_goes():
    assert edit_text.guard(TEXT, ["a*"], "external_side_effect") == TEXT
    moved = edit_text.guard(TEXT, ["a*", "c*", "c*"], "destructive")
    assert tomllib.loads(moved)["Guard"] == [
        {"Commands": ["b*"]},
        {"commands": ["a*", "c*"], "action": "destructive"},
    ]
    assert "# Ours" in moved
    assert edit_text.unguard(edit_text.unguard(TEXT, "a*"), "b*") == TEXT.partition("\n#")[0]
    with pytest.raises(Refused, match="no guard that is spelled a"):
        edit_text.unguard(TEXT, "a")


def test_the_policy_says_format_2_only_while_it_has_a_guard(signed, ana):
    file, sign = signed.path / POLICY, ("--sign-with", ana.private)
    before = file.read_text()
    signed.agent("policy", "guard", "npm publish*", *sign)
    assert "format = 2" in file.read_text()
    assert "npm publish*  external_side_effect" in signed.agent("policy", "show").out
    signed.agent("policy", "unguard", "npm publish*", *sign)
    assert file.read_text() == before

    file.write_text(before + '\n[[guard]]\ncommands = ["make deploy"]\n')
    signed.agent("policy", "propose", POLICY, *sign)
    assert "format = 2" in signed.git("show", f"HEAD:{POLICY}").out


def test_one_approver_adds_a_guard_but_cannot_lift_it(signed, ana, bo):
    def amend(*words):
        return signed.agent("policy", *words, "--sign-with", ana.private).err

    amend("add-approver", bo.name, "--key", bo.public)
    amend("quorum", "destructive", "2")
    assert "unchanged" not in amend("guard", "rm *", "--action", "destructive")
    assert "the policy is unchanged" in amend("guard", "rm *", "--action", "lifestyle")
    assert "the policy is unchanged" in amend("unguard", "rm *")
