"""Tags, force-pushes and deletions need an approval that is on the server's default branch."""

import re
import shlex

pytest_plugins = ["support.guarded"]


def test_a_tag_needs_an_approval_of_its_name_and_code_on_the_default_branch(guarded):
    guarded.git("tag", "--annotate", "-m", "One", "v1")
    guarded.git("tag", "v2")
    guarded.allow("D-1", "--release", "v1")
    assert guarded.refusal("main", "v1").rules == {"release-gate"}
    guarded.push("main")
    assert guarded.refusal("v2").rules == {"release-gate"}

    guarded.branch("x", {"docs/a.md": "Other code.\n"})
    refusal = guarded.refusal("x:refs/tags/v1")
    assert refusal.rules == {"release-gate"} and "D-1 approves other code" in refusal.text
    assert guarded.refusal("x^{tree}:refs/tags/v1").rules == {"release-gate"}
    guarded.push("v1")


def test_a_release_tag_moves_only_with_both_approvals(guarded):
    guarded.allow("D-1", "--release", "v1")
    guarded.git("tag", "v1")
    guarded.push("main")
    guarded.push("v1")
    guarded.commit_file("docs/a.md", "Other code.\n")
    guarded.git("tag", "--force", "v1")
    assert guarded.refusal("+v1").rules == {"release-gate", "rewrite-gate"}
    assert guarded.refusal(":refs/tags/v1").rules == {"rewrite-gate"}

    guarded.agent("decision", "refresh", "D-1", "--id", "D-2", "--as", "agent:builder")
    assert "+Other code." in guarded.approve("D-2").err
    guarded.push("main")
    assert guarded.refusal("+v1").rules == {"rewrite-gate"}
    guarded.allow("D-3", "--force-push", "v1")
    guarded.push("main")
    guarded.push("+v1")


def test_a_force_push_needs_an_approval_of_its_tip_and_its_code(guarded):
    guarded.commit_file("docs/secret.txt", "hunter2\n")
    guarded.push()
    guarded.git("branch", "clean", "main~")
    assert guarded.refusal("+clean:main").rules == {"rewrite-gate"}

    guarded.request("D-1", "--force-push", "main", "--commit", "clean")
    assert "-hunter2" in guarded.approve("D-1").err
    guarded.push()
    assert "record-deleted" in guarded.refusal("+clean:main").rules
    guarded.git("switch", "--quiet", "clean")
    guarded.git("cherry-pick", "main~2..main")
    guarded.commit_file("src/a.py", "a = 'smuggled'\n")
    assert guarded.refusal("+clean:main").rules == {"rewrite-gate"}
    guarded.push("+clean~:main")


def test_a_deletion_needs_an_approval_of_its_tip(guarded):
    guarded.push("main:refs/heads/stable/1", "main:refs/heads/stable/2")
    assert guarded.refusal(":stable/1").rules == {"rewrite-gate"}
    guarded.allow("D-1", "--delete", "stable/1")
    guarded.push()

    assert guarded.refusal(":stable/2").rules == {"rewrite-gate"}
    guarded.push(":stable/1")


def test_a_one_time_approval_moves_its_ref_once_and_a_failed_push_does_not_count(guarded):
    guarded.request("D-1", "--release", "v1")
    guarded.approve("D-1", "--once")
    guarded.git("tag", "v1")
    guarded.push("main")

    ledger, veto = guarded.server.path / "agent-uses", guarded.server.path / "hooks/update"
    ledger.touch()
    assert "cannot keep its record" in guarded.refusal("v1").text
    ledger.unlink()
    veto.write_text("#!/bin/sh\nexit 1\n")
    veto.chmod(0o755)
    assert "hook declined" in guarded.refusal("v1").text
    veto.unlink()
    guarded.push("v1")

    guarded.allow("D-2", "--delete", "refs/tags/v1")
    guarded.push("main")
    guarded.push(":refs/tags/v1")
    assert "D-1 has been used already" in guarded.refusal("v1").text


def test_ci_files_need_the_quorum_of_their_branch_and_older_approvals_stay_legal(guarded):
    guarded.amend("protect", "main", "--path", "core/", "--quorum", "2")
    guarded.push()
    guarded.approved_branch("ci", {".gitlab-ci.yml": "test: {script: [make]}\n"})
    assert "D-ci is open" in guarded.refusal().text

    guarded.git("reset", "--hard", "HEAD~")
    guarded.vote_by_hand("D-ci", guarded.ana)
    guarded.commit("chore: close it on one vote, as an older release did")
    guarded.agent("verify")
    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "1 of the 2" in refusal.text


def test_the_fix_for_a_refused_tag_lets_it_through(signed, server, ana):
    signed.agent("policy", "protect", "refs/tags/v*", "--sign-with", ana.private)
    signed.push()
    signed.git("tag", "v1")
    refusal = signed.git("push", "origin", "v1", code=1)
    line = re.search(r"git agent (ask .*); once", refusal.text)[1]
    signed.agent("approve", signed.json(*shlex.split(line))["id"], "--key", ana.private)
    signed.push()
    signed.git("push", "origin", "v1")
