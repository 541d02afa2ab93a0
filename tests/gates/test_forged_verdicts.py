"""Nothing but an entitled key's signature over the very question passes a server as a verdict."""

import pytest

from git_agent.records.layout import POLICY
from support.repos import AGENT

pytest_plugins = ["support.guarded"]
DEPLOY = ("--action", "external_side_effect", "--resource", "deploy")


def refusal_of_commit(repo, *options):
    repo.commit("docs: agree", *options)
    return repo.refusal()


def test_a_hand_written_approval_is_refused_though_the_approver_is_its_author(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.approve_by_hand("D-1")
    trailer = f"Agent-Decision: D-1 open -> approved by {guarded.ana.name}"
    forged = ("-m", trailer, "--author", f"Ana <{guarded.ana.name}>")

    assert refusal_of_commit(guarded, *forged).rules == {"verdict-unsigned"}
    assert guarded.refusal("HEAD:side").rules == {"verdict-unsigned"}


def test_a_protected_branch_cannot_start_at_a_forgery_that_main_has_mended(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.approve_by_hand("D-1")
    guarded.commit()
    guarded.git("revert", "--no-edit", "HEAD")
    guarded.push()

    assert guarded.refusal("HEAD~:refs/heads/stable/1").rules == {"verdict-unsigned"}
    guarded.push("HEAD:refs/heads/stable/1")


def test_a_vote_signed_without_the_tool_is_as_good_as_any(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.vote_by_hand("D-1", guarded.bo)
    guarded.commit()
    guarded.push()


@pytest.mark.parametrize(
    ("signer", "named", "why"),
    [
        ("eve", "ana", "does not list"),
        ("bo", "ana", "signed by the key of bo@example.com"),
        ("cy", "cy", "not theirs to decide"),
    ],
    ids=["an unlisted key", "another's name", "outside their actions"],
)
def test_a_vote_needs_the_right_key(guarded, signer, named, why):
    guarded.request("D-1", *DEPLOY)
    guarded.vote_by_hand("D-1", getattr(guarded, signer), approver=getattr(guarded, named).name)

    refusal = refusal_of_commit(guarded)
    assert refusal.rules == {"not-entitled", "verdict-unsigned"}
    assert why in refusal.text


def test_an_approver_cannot_sign_their_own_request_while_there_are_others(guarded):
    guarded.agent("decision", "request", "May I?", *DEPLOY, "--id", "D-1")
    assert guarded.approve("D-1", code=1).rules == {"self-approval"}
    guarded.vote_by_hand("D-1", guarded.ana)
    assert "self-approval" in refusal_of_commit(guarded).rules


def test_a_removed_key_signs_nothing_even_on_a_branch_whose_policy_lists_it(guarded):
    guarded.git("branch", "old")
    guarded.amend("remove-approver", guarded.bo.name)
    guarded.push()
    guarded.git("switch", "--quiet", "old")
    guarded.request("D-1", *DEPLOY)
    guarded.vote_by_hand("D-1", guarded.bo)
    guarded.commit()

    assert guarded.refusal("old").rules == {"not-entitled", "verdict-unsigned"}


def test_one_key_is_not_counted_twice_under_two_names(guarded):
    guarded.amend("quorum", "external_side_effect", "2")
    guarded.push()
    guarded.request("D-1", *DEPLOY)
    guarded.vote_by_hand("D-1", guarded.ana)
    guarded.vote_by_hand("D-1", guarded.ana, approver=guarded.bo.name)
    refusal = refusal_of_commit(guarded)
    assert refusal.rules == {"not-entitled", "verdict-unsigned"}
    assert "1 of the 2" in refusal.text

    guarded.git("reset", "--quiet", "--hard", "origin/main")
    guarded.write(POLICY, guarded.policy + guarded.ana.as_approver.replace("ana@", "twin@", 1))
    refusal = refusal_of_commit(guarded)
    assert refusal.rules == {"unreadable"}
    assert "the same key is listed twice" in refusal.text


@pytest.mark.parametrize(
    "move",
    [
        lambda said: said["question"].update(decision_id="D-2"),
        lambda said: said.update(option="mysql"),
        lambda said: said.update(once=False),
    ],
    ids=["to another decision", "to another option", "past its limit"],
)
def test_a_signature_cannot_be_moved(guarded, move):
    for id in ("D-1", "D-2"):
        guarded.request(id, *DEPLOY, "--option", "postgres", "--option", "mysql")
    vote = guarded.printed_vote("D-1", "--option", "postgres", "--once")
    move(vote["statement"])
    guarded.put_vote(vote)

    assert refusal_of_commit(guarded).rules == {"bad-signature", "verdict-unsigned"}


def test_a_signature_from_another_project_counts_for_nothing(guarded, tmp_path):
    other = type(guarded.server).create(tmp_path / "other")
    other.agent("init", "--no-hooks", "--approver", guarded.ana.name, "--key", guarded.ana.public)
    other.agent("decision", "request", "May I?", *DEPLOY, "--id", "D-1", "--as", AGENT)
    vote = other.json("decision", "approve", "D-1", "--key", guarded.ana.private, "--print")
    guarded.request("D-1", *DEPLOY)
    guarded.put_vote(vote)

    refusal = refusal_of_commit(guarded)
    assert refusal.rules == {"bad-signature", "verdict-unsigned"}
    assert "in place of this one" in refusal.err
    assert "another project" in refusal.text


def test_a_question_edited_after_signing_has_no_approval(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.put_vote(guarded.printed_vote("D-1"))
    guarded.edit(".agent/decisions/D-1.json", prompt="May I drop the database?")

    refusal = refusal_of_commit(guarded)
    assert refusal.rules == {"verdict-unsigned"}
    assert "the prompt of D-1 changed" in refusal.text


def test_two_votes_cast_in_parallel_merge_and_close_with_no_key(guarded):
    guarded.amend("quorum", "external_side_effect", "2")
    guarded.request("D-1", *DEPLOY)
    guarded.git("branch", "bo")
    assert "1 of 2 approvals" in guarded.approve("D-1").text
    guarded.approve("D-1", "--branch", "bo", key=guarded.bo)
    guarded.git("merge", "--quiet", "--no-edit", "bo")
    guarded.agent("resolve")
    guarded.push()

    opened = guarded.server.json("gate", "check", *DEPLOY)
    assert opened["approvers"] == [guarded.ana.name, guarded.bo.name]


def test_old_history_stays_legal_after_a_key_is_rotated(guarded, tmp_path):
    guarded.allow("D-1", *DEPLOY)
    guarded.amend("add-approver", guarded.ana.name, "--key", guarded.eve.public)
    guarded.amend("remove-approver", guarded.ana.name, "--key", guarded.ana.public)
    guarded.push()
    guarded.request("D-2", "--action", "lifestyle", "--resource", "rest")
    assert guarded.approve("D-2", code=1).rules == {"not-entitled"}
    guarded.approve("D-2", key=guarded.eve)
    guarded.push()

    fresh = guarded.server.clone(tmp_path / "fresh")
    assert fresh.json("verify")["ok"]
    assert "does not list" in fresh.agent("gate", "check", *DEPLOY, code=1).text
    mirror = type(fresh).create(tmp_path / "mirror.git", "--bare")
    mirror.agent("hooks", "install", "--server")
    fresh.git("push", mirror.path, "main")


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        (("milestone", "waive", "M-x/MS-001"), "milestone-waiver"),
        (("contract", "remove", "M-x/MS-001", "VC-001"), "contract-weakened"),
    ],
    ids=["a waiver", "a weakened contract"],
)
def test_nothing_rests_on_an_approval_from_before_the_first_approver(
    repo, ana, tmp_path, step, rule
):
    repo.mission("M-x", milestones=1)
    repo.agent(*step, "--request", "--id", "D-1", "--as", AGENT)
    repo.agent("decision", "approve", "D-1")
    repo.git("branch", "unsigned")
    repo.agent("init", "--no-hooks", "--approver", ana.name, "--key", ana.public)
    server = repo.clone(tmp_path / "server.git", "--bare")
    server.agent("hooks", "install", "--server")
    # A clone that takes the old branch for the default writes what the server must then refuse.
    repo.git("switch", "--quiet", "unsigned")
    repo.git("config", "agent.defaultBranch", "unsigned")
    repo.agent(*step, "--decision", "D-1", "--as", AGENT)

    assert rule in repo.git("push", server.path, "unsigned", code=1).rules
    repo.git("rebase", "--quiet", "main")
    assert rule in repo.git("push", server.path, "HEAD:main", code=1).rules
