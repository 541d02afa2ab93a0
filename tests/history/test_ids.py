"""A command that signs or waits takes an id as every branch knows it."""

import pytest


@pytest.mark.parametrize("ref", ["refs/heads/b", "refs/remotes/origin/b", "refs/pull/7/head"])
def test_an_exact_id_on_another_branch_beats_a_prefix_on_this_one(repo, ref):
    repo.ask("D-retry-policy")
    repo.git("switch", "--quiet", "--detach")
    repo.ask("D-retry")
    repo.git("update-ref", ref, "HEAD")
    repo.git("switch", "--quiet", "main")

    assert "no D-retry on this branch" in repo.agent("decision", "approve", "d-retry", code=1).err
    assert repo.json("wait", "d-retry", "--timeout", "0", code=3)["id"] == "D-retry"
    for command in (("decision", "approve"), ("approve",), ("wait", "--timeout", "0")):
        assert "any of: D-retry, D-retry-policy" in repo.agent(*command, "D-ret", code=1).err
    assert repo.json("decision", "approve", "D-retry-p")["id"] == "D-retry-policy"


def test_a_revocation_reaches_the_decision_that_is_named_and_no_other(repo):
    def approve_on(branch, id):
        repo.git("switch", "--quiet", "--create", branch, "main")
        repo.ask(id)
        repo.agent("decision", "approve", id)
        repo.git("switch", "--quiet", "main")

    repo.ask("D-retry-policy")
    repo.agent("decision", "approve", "D-retry-policy")
    approve_on("a", "D-retry")
    assert repo.json("decision", "revoke", "D-retry")["id"] == "D-retry"

    approve_on("b", "D-twin")
    approve_on("c", "D-twin")
    assert "different approved" in repo.agent("decision", "revoke", "D-twin", code=1).err
