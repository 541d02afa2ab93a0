"""One policy governs every ref: the one on the default branch before the push."""

import re

from git_agent.records.layout import POLICY

pytest_plugins = ["support.guarded"]


def test_a_push_cannot_enrol_its_own_key(guarded):
    guarded.commit_file(POLICY, guarded.policy + guarded.eve.as_approver)
    guarded.request("D-1", "--action", "lifestyle", "--resource", "rest")
    guarded.vote_by_hand("D-1", guarded.eve)
    guarded.commit()

    for target in ("HEAD:main", "HEAD:side"):
        assert guarded.refusal(target).rules == {
            "policy-change",
            "not-entitled",
            "verdict-unsigned",
        }


def test_a_key_counts_only_after_the_push_that_brings_it(guarded):
    guarded.amend("add-approver", guarded.eve.name, "--key", guarded.eve.public)
    guarded.request("D-1", "--action", "lifestyle", "--resource", "rest")
    guarded.approve("D-1", key=guarded.eve)

    refusal, policy = guarded.refusal(), guarded.rev("HEAD~2")[:12]
    assert refusal.rules == {"early-vote"} and f"origin {policy}:refs/heads/main" in refusal.text
    guarded.push("HEAD~2:main")
    guarded.push()


def test_a_push_cannot_delete_the_policy(guarded):
    guarded.git("rm", "--quiet", POLICY)
    guarded.commit_file("src/a.py", "a = 2\n")

    assert guarded.refusal().rules == {"record-deleted", "merge-gate"}


def test_a_branch_from_before_the_policy_answers_to_it_all_the_same(guarded):
    guarded.branch("x", {"src/a.py": "a = 2\n"}, "unguarded")
    guarded.request("D-x", "--merge-into", "main")
    guarded.approve_by_hand("D-x")
    guarded.commit()
    assert guarded.refusal("x").rules == {"verdict-unsigned"}
    guarded.git("merge", "--quiet", "--no-edit", "main")
    assert guarded.refusal("x:main").rules == {"verdict-unsigned", "merge-gate"}

    guarded.branch("y", {"src/a.py": "a = 2\n"}, "unguarded~2")
    assert guarded.refusal("y:refs/heads/stable/1").rules == {"merge-gate"}
    assert {"rewrite-gate", "record-deleted"} <= guarded.refusal("+y:main").rules


def test_a_merge_cannot_bring_an_older_policy_back(guarded):
    guarded.branch("old", {"docs/a.md": "Old.\n"})
    guarded.git("switch", "--quiet", "main")
    guarded.amend("remove-approver", guarded.bo.name)
    guarded.push()
    guarded.git("switch", "--quiet", "old")
    guarded.git("merge", "--no-commit", "main")
    guarded.git("checkout", "old", "--", POLICY)
    guarded.commit("Merge branch 'main'")

    assert guarded.refusal().rules == {"policy-change"}


def test_the_approval_of_a_policy_change_is_spent_by_it(guarded):
    guarded.amend("add-approver", guarded.eve.name, "--key", guarded.eve.public)
    with_eve = guarded.policy
    guarded.amend("remove-approver", guarded.eve.name)
    guarded.push()
    guarded.commit_file(POLICY, with_eve)

    assert guarded.refusal().rules == {"policy-change"}


def test_the_administrator_lets_the_first_approver_in_and_recovers_from_a_lost_key(
    repo, server, ana, bo
):
    enrolled = repo.agent("policy", "add-approver", ana.name, "--key", ana.public)
    refusal = repo.push(code=1)
    assert refusal.rules == {"first-approver"}
    assert allowance_in(enrolled) == allowance_in(refusal)
    server.git(*allowance_in(refusal))
    repo.push()

    policy = (repo.path / POLICY).read_text()
    repo.commit_file(POLICY, policy.partition("\n[[approver]]")[0] + bo.as_approver)
    refusal = repo.push(code=1)
    assert refusal.rules == {"policy-change"}
    for copy in (server, repo):
        copy.git(*allowance_in(refusal))
    repo.push()
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1", "--key", bo.private)
    repo.push()


def allowance_in(result):
    return re.search(r"git (config --add agent.allowPolicy \S+)", result.text)[1].split()


def test_records_forged_before_init_are_not_made_legal_by_copying_the_policy(guarded):
    guarded.request("D-1", "--action", "lifestyle", "--resource", "rest")
    guarded.approve_by_hand("D-1")
    forged = (guarded.path / ".agent/decisions/D-1.json").read_text()
    guarded.git("reset", "--quiet", "--hard", "origin/main")
    guarded.branch("x", {".agent/decisions/D-1.json": forged}, "unguarded~2")
    guarded.git("checkout", "main", "--", POLICY)
    guarded.commit()
    guarded.git("merge", "--quiet", "--no-edit", "main")

    assert "verdict-unsigned" in guarded.refusal().rules


def test_a_key_enrolled_and_withdrawn_on_the_way_does_not_govern_afterwards(guarded):
    """Once on the default branch, each commit is judged by the policy of its own day."""
    guarded.git("switch", "--quiet", "--create", "x", "unguarded")
    guarded.commit_file(POLICY, guarded.policy + guarded.eve.as_approver)
    guarded.git("checkout", "main", "--", POLICY)
    guarded.commit()
    guarded.git("merge", "--quiet", "--no-edit", "main")

    assert guarded.refusal().rules == {"policy-change"}


def test_nor_does_a_first_approver_who_is_enrolled_and_withdrawn_in_one_push(repo, server, bo):
    blank = (repo.path / POLICY).read_text()
    repo.commit_file(POLICY, blank + bo.as_approver)
    repo.commit_file(POLICY, blank)

    assert repo.push(code=1).rules == {"policy-change"}
