import itertools
from types import SimpleNamespace

import pytest

from git_agent.decisions import wait as waiting
from git_agent.decisions.wait import WaitOptions, wait
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from support.faults import self_approve
from support.repos import AGENT
from support.waits import lapsed_wait


def outcome(repo, code, id="D-1", *options):
    return repo.json("wait", id, "--timeout", "0", *options, code=code)["outcome"]


@pytest.mark.parametrize(
    ("verb", "code", "status"),
    [
        ("approve", 0, "approved"),
        ("reject", 1, "rejected"),
        ("revise", 1, "revision_requested"),
        ("cancel", 1, "canceled"),
    ],
)
def test_only_an_approval_exits_0_for_the_decision_or_its_waitpoint(repo, verb, code, status):
    repo.ask("D-1", "--wait")
    assert outcome(repo, 3) == "timeout"
    repo.agent("decision", verb, "D-1", *(["--as", AGENT] if verb == "cancel" else []))
    assert outcome(repo, code) == outcome(repo, code, "WP-") == status


def test_it_blocks_until_the_verdict_arrives(repo):
    repo.ask("D-1")
    events = [lambda: None, lambda: repo.agent("decision", "approve", "D-1")]
    opened = Repository(Git.here().elsewhere(repo.path))
    ending = wait(opened, "D-1", WaitOptions(pause=lambda _: events.pop(0)()))
    opened.store.close()
    assert (ending.outcome, events) == ("approved", [])


@pytest.mark.parametrize("branch", ["topic", "main"])
def test_a_fetch_finds_a_verdict_on_the_remote_branch_or_the_default_one(
    repo, server, tmp_path, branch
):
    repo.ask("D-1")
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.push()
    tip = repo.rev()
    server.clone(tmp_path / "lead").agent("decision", "approve", "1", "--branch", branch, "--push")

    assert outcome(repo, 3) == "timeout"
    assert repo.json("wait", "D-1", "--fetch", "--timeout", "0")["found_on"] == f"origin/{branch}"
    assert repo.rev() == tip


def test_the_last_thing_before_a_timeout_is_a_fetch(repo, server, tmp_path):
    repo.ask("D-1")
    repo.push()
    lead = server.clone(tmp_path / "lead")
    lead.agent("decision", "approve", "D-1")
    opened = Repository(Git.here().elsewhere(repo.path))
    clock = itertools.count(step=0.1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(waiting, "time", SimpleNamespace(monotonic=lambda: next(clock)))
        ending = wait(opened, "D-1", WaitOptions(0.6, fetch=True, pause=lambda _: lead.push()))
    opened.store.close()
    assert (ending.outcome, ending.place) == ("approved", "origin/main")


def test_a_reopened_question_waits_again_though_the_remote_is_behind(repo, server):
    repo.ask("D-1")
    repo.agent("decision", "revise", "D-1")
    repo.push()
    repo.agent("decision", "reopen", "D-1", "--as", AGENT)
    assert outcome(repo, 3) == "timeout"


def test_a_forged_approval_ends_no_wait(repo):
    repo.ask("D-1")
    self_approve(repo, "D-1")
    assert outcome(repo, 3) == "timeout"


def test_a_revocation_on_the_default_branch_voids_the_approval(signed, ana):
    signed.ask("D-1")
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    signed.git("switch", "--quiet", "--create", "topic")
    assert outcome(signed, 0) == "approved"
    signed.agent("decision", "revoke", "D-1", "--key", ana.private, "--branch", "main")
    assert outcome(signed, 1) == "invalid"


def test_an_approval_of_a_file_that_has_changed_is_not_valid(repo):
    repo.commit_file("plan.md", "One.\n")
    repo.agent("decision", "request", "So?", "--proposal", "plan.md", "--id", "1", "--as", AGENT)
    repo.agent("decision", "approve", "D-1")
    repo.write("plan.md", "Two.\n")
    assert "stale" in repo.agent("wait", "D-1", code=1).out


def test_a_lapsed_waitpoint_ends_the_wait_even_after_a_late_approval(repo):
    id = lapsed_wait(repo, "D-1")
    assert outcome(repo, 1) == outcome(repo, 1, id) == "expired"
    repo.agent("decision", "approve", "D-1")
    assert outcome(repo, 1) == outcome(repo, 1, id) == "expired"


def test_what_cannot_be_waited_for_is_refused_at_once(repo):
    repo.mission()
    repo.ask("D-1")
    assert "neither a decision" in repo.agent("wait", "M-x", code=1).err
    assert "there is no record" in repo.agent("wait", "D-9", code=1).err
    assert "no remote" in repo.agent("wait", "D-1", "--fetch", code=3).err


def test_votes_on_two_branches_add_up_though_the_board_has_neither(signed, ana, bo):
    policy = (signed.path / ".agent/policy.toml").read_text()
    signed.git("reset", "--hard", "HEAD~")
    two = f"{policy}{bo.as_approver}[quorum]\narchitecture = 2\n"
    signed.commit_file(".agent/policy.toml", two, "chore: add two approvers")
    signed.ask("D-1")
    signed.git("branch", "work")
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    signed.git("switch", "work")
    signed.agent("decision", "approve", "D-1", "--key", bo.private)
    signed.agent("ask", "Which port?", "--no-wait", "--as", AGENT)

    assert signed.json("wait", "D-1", "--timeout", "0")["outcome"] == "approved"


def test_an_illegal_reopening_keeps_nobody_waiting(repo):
    id = repo.json("ask", "Which port?", "--no-wait", "--as", AGENT)["id"]
    repo.agent("decision", "cancel", id, "--as", AGENT)
    repo.git("revert", "--no-edit", "HEAD")

    assert repo.json("wait", id, "--timeout", "0", code=1)["outcome"] == "canceled"
