from git_agent.records.layout import POLICY
from support.repos import AGENT

pytest_plugins = ["support.guarded"]


def protected(repo):
    return [one["ref"] for one in repo.json("policy", "show")["protect"]]


def test_with_a_key_the_request_the_approval_and_the_change_are_one_commit(guarded):
    before = guarded.rev()
    shown = guarded.amend("protect", "next", "--id", "D-1").err

    assert '+ref = "next"' in shown and "no ref here is called next" in shown
    assert (guarded.rev("HEAD~"), guarded.status()) == (before, "")
    assert guarded.state_of("D-1") == "approved"
    assert (guarded.path / ".agent/verdicts/D-1/used.json").exists()
    assert guarded.amend("protect", "next").out == "Nothing to change.\n"


def test_without_a_key_a_change_is_asked_for_and_applied_once_approved(guarded):
    for id, ref in (("D-1", "main"), ("D-2", "stable/*")):
        guarded.agent("policy", "unprotect", ref, "--id", id, "--as", AGENT)
    assert "D-1 is open" in guarded.agent("policy", "apply", "D-1", code=1).err
    assert '-ref = "main"' in guarded.approve("D-1").err
    assert "main" in protected(guarded)

    guarded.agent("policy", "apply")
    assert "main" not in protected(guarded)
    assert "D-2 is stale" in guarded.agent("policy", "apply", "D-2", code=1).err
    guarded.push()


def test_one_approver_adds_a_protection_but_cannot_lift_a_rule_for_two(guarded):
    guarded.amend("protect", "next", "--quorum", "2")
    guarded.amend("protect", "later")
    assert "the policy is unchanged" in guarded.amend("unprotect", "next").err
    assert "next" in protected(guarded)

    guarded.agent("policy", "unprotect", "next", "--sign-with", guarded.bo.private)
    assert "next" not in protected(guarded)
    assert guarded.json("verify")["ok"]


def test_the_policy_edited_in_place_on_windows_can_be_proposed(guarded):
    edited = guarded.policy + '\n[[protect]]\nref = "next"\n'
    guarded.write(POLICY, "\ufeff" + edited.replace("\n", "\r\n"))
    guarded.amend("propose", POLICY)

    assert (guarded.policy, guarded.status()) == (edited, "")


def test_nobody_is_asked_for_a_policy_that_could_never_apply(signed, ana, tmp_path):
    before, draft = signed.rev(), tmp_path / "draft.toml"
    assert "last approver" in signed.agent("policy", "remove-approver", ana.name, code=1).err
    too_many = signed.agent("policy", "quorum", "merge", "2", code=1).err
    assert "would leave the policy invalid: too few approvers" in too_many
    draft.write_text('format = 1\nproject = "another"\n' + ana.as_approver)
    assert signed.agent("policy", "propose", draft, code=1).rules == {"immutable-field"}
    draft.write_text('format = 1\nproject = "p"\n[[protekt]]\n')
    assert f"{draft}:3: [unreadable]" in signed.agent("policy", "propose", draft, code=1).err
    assert signed.rev() == before


def test_a_draft_is_tried_against_a_range_and_nothing_is_written(guarded, tmp_path):
    guarded.branch("x", {"docs/a.md": "Free.\n"})
    draft, before = tmp_path / "draft.toml", guarded.rev()
    draft.write_text(guarded.policy.replace('"src/"', '"docs/"'))

    assert guarded.json("policy", "try", POLICY)["ok"]
    trial = guarded.json("policy", "try", draft, "main..x", code=1)
    assert [(one["rule"], one["path"]) for one in trial["findings"]] == [
        ("merge-gate", "docs/a.md")
    ]
    assert (trial["protect"][0]["refs"], trial["protect"][0]["files"]) == (["refs/heads/main"], 1)
    assert guarded.rev() == before


def test_an_exemption_that_frees_nothing_is_named_when_it_is_added_or_tried(guarded):
    said = guarded.amend("protect", "next", "--path", "*", "--path", "!docs/").err
    warning = '!docs/ exempts nothing, since another pattern still gates its files; write ["/*", '
    assert warning in said
    assert warning in guarded.agent("policy", "try", POLICY, "HEAD~..HEAD", code=None).err
    assert "exempts" not in guarded.amend("protect", "b", "--path", "/*", "--path", "!docs/").err
