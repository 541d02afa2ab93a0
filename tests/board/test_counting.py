"""Votes and uses that are on the board alone, as reads, writes and gates count them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from git_agent.board.entries import BoardUse
from git_agent.records.vote import Vote
from git_agent.write.catch_up import catch_up
from git_agent.write.session import Session
from support.board import (
    BOARD,
    HostileWriter,
    board_of,
    now,
    opened,
    post_vote,
    question_in,
    vote,
)
from support.process import run_program
from support.repos import AGENT

pytest_plugins = ["support.guarded"]
DEPLOY = ("--action", "external_side_effect", "--resource", "deploy:prod")


def listed(repo, kind):
    return [one["status"] for one in repo.json("list", kind)]


def test_a_vote_on_the_board_settles_every_read_and_no_file(guarded):
    guarded.request("D-d", *DEPLOY)
    guarded.agent("waitpoint", "create", "--decision", "D-d", "--id", "WP-d")
    guarded.commit_file("notes", "later\n")
    assert listed(guarded, "decisions") == ["open"]
    post_vote(guarded, "D-d", guarded.ana)

    assert (guarded.state_of("D-d"), guarded.state_of("WP-d")) == ("approved", "released")
    assert listed(guarded, "decisions") + listed(guarded, "waitpoints") == ["approved", "released"]
    assert "D-d" not in guarded.agent("status").out
    guarded.agent("wait", "D-d", "--timeout", "0")
    assert guarded.json("show", "D-d", "--at", "HEAD~")["status"] == "open"
    assert guarded.read_json(".agent/decisions/D-d.json")["status"] == "open"

    post_vote(guarded, "D-d", guarded.bo, "revoke")
    assert guarded.json("list", "decisions")[0]["objections"][0]["kind"] == "revoked"


def test_only_an_approvers_word_on_this_very_question_counts(guarded):
    guarded.request("D-d", *DEPLOY)
    asked, eve = question_in(guarded, "D-d"), guarded.eve
    HostileWriter(guarded.server).post(
        *(
            vote(eve, verdict, asked, approver=guarded.ana.name)
            for verdict in ("approve", "revise")
        ),
        vote(eve, "revoke", asked).evolve(signature=None),
        vote(guarded.ana, "approve", asked.evolve(prompt="A namesake on another branch")),
        BoardUse.of(asked, AGENT, now()),
    )
    assert guarded.json("gate", "check", *DEPLOY, code=1)["reasons"] == ["D-d is open"]

    post_vote(guarded, "D-d", guarded.ana)
    guarded.agent("gate", "check", *DEPLOY)


def test_the_push_hook_and_review_open_a_merge_on_a_vote_from_the_board(guarded, tmp_path):
    guarded.branch("b", {"src/a.py": "a = 2\n"})
    guarded.request("D-m", "--merge-into", "main")
    guarded.push()
    job = guarded.server.clone(tmp_path / "job")
    job.agent("review", "origin/main..origin/b", code=1)
    post_vote(guarded, "D-m", guarded.ana)
    board = guarded.server.rev(BOARD)

    assert job.json("review", "origin/main..origin/b")["asks"] == []
    guarded.push("HEAD:main")
    assert guarded.server.rev(BOARD) == board
    guarded.server.clone(tmp_path / "bare-code", "--single-branch").agent("verify")


def test_a_no_on_the_board_outlives_the_force_push_of_its_question(guarded):
    guarded.branch("b", {"src/a.py": "a = 2\n"})
    guarded.request("D-m", "--merge-into", "main")
    no = guarded.json("decision", "reject", "D-m", "--print", "--key", guarded.bo.private)
    guarded.git("reset", "--hard", "HEAD~")
    guarded.allow("D-again", "--merge-into", "main")
    HostileWriter(guarded.server).post(Vote.model_validate(no))
    assert "D-again is overruled" in guarded.refusal().text

    guarded.git("fetch")
    guarded.request("D-knowing", "--merge-into", "main")
    assert "D-m" in guarded.approve("D-knowing").text
    guarded.push("HEAD:main")


def test_a_release_opens_on_the_board_and_shuts_on_a_use_there(guarded):
    guarded.request("D-r", "--release", "v1")
    guarded.push("main")
    post_vote(guarded, "D-r", guarded.ana, once=True)
    guarded.git("tag", "v1")
    unused = guarded.server.rev(BOARD)

    guarded.agent("gate", "check", "--release", "v1", "--consume")
    assert "D-r has been used already" in guarded.refusal("v1").text
    guarded.server.git("update-ref", BOARD, unused)
    guarded.push("v1")


def test_a_stop_on_the_board_holds_a_pass(guarded):
    guarded.mission(milestones=1)
    guarded.push("main")
    guarded.finish("M-x/1")
    guarded.request("D-stop", "--action", "external_side_effect", "--resource", "resume:M-x")
    post_vote(guarded, "D-stop", guarded.ana, "stop", blocks=["M-x"])

    assert guarded.refusal("HEAD~:main").rules == {"stopped"}


def test_a_step_catches_up_with_the_approval_that_it_needs_and_no_other(guarded, tmp_path):
    guarded.mission()
    guarded.request("D-other", *DEPLOY)
    waive = ("milestone", "waive", "M-x/1", "-m", "Not needed", "--as", AGENT)
    id = guarded.json(*waive, "--request")["id"]
    for one in (id, "D-other"):
        post_vote(guarded, one, guarded.ana)
    guarded.agent(*waive)

    assert guarded.message("HEAD~").endswith(f"{id} open -> approved by {guarded.ana.name}")
    assert guarded.read_json(".agent/decisions/D-other.json")["status"] == "open"
    assert guarded.status() == ""
    guarded.push("main")
    guarded.server.clone(tmp_path / "no-board", "--single-branch").agent("verify")


def test_a_policy_change_that_is_approved_on_the_board_can_be_applied(guarded):
    id = guarded.json("policy", "quorum", "merge", "2", "--as", AGENT)["id"]
    post_vote(guarded, id, guarded.ana)
    guarded.agent("policy", "apply", id, "--as", AGENT)

    guarded.push("main")
    assert "merge = 2" in guarded.policy


def test_a_lifted_no_frees_its_waitpoint_and_a_later_step_records_that(guarded):
    guarded.mission(milestones=1)
    guarded.request("D-1", *DEPLOY, "--mission", "M-x")
    guarded.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1")
    no = post_vote(guarded, "D-1", guarded.ana, "reject", blocks=["WP-1"], origin="unknown")
    assert guarded.state_of("WP-1") == "blocked"

    guarded.request("D-2", *DEPLOY)
    post_vote(guarded, "D-2", guarded.ana, lifts=[no.statement.digest], origin="unknown")
    assert guarded.state_of("WP-1") == "canceled"
    guarded.finish("M-x/1")
    guarded.agent("mission", "complete", "M-x", "--as", AGENT)
    guarded.push("main")
    assert guarded.read_json(".agent/waitpoints/WP-1.json")["status"] == "canceled"


def test_a_question_that_the_board_sent_back_can_be_reopened(guarded):
    guarded.request("D-d", *DEPLOY)
    post_vote(guarded, "D-d", guarded.ana, "revise", rationale="Say when")
    assert guarded.state_of("D-d") == "revision_requested"

    guarded.agent("decision", "reopen", "D-d", "--as", AGENT)
    assert guarded.state_of("D-d") == "open"
    guarded.approve("D-d")
    guarded.agent("gate", "check", *DEPLOY)
    guarded.agent("verify")


def test_catching_up_copies_the_whole_story_to_the_branch(guarded, tmp_path):
    guarded.request("D-d", *DEPLOY)
    guarded.agent("waitpoint", "create", "--decision", "D-d", "--id", "WP-d")
    post_vote(guarded, "D-d", guarded.ana, once=True)
    guarded.agent("gate", "check", *DEPLOY, "--consume")
    with Session(opened(guarded)).change() as draft:
        assert set(catch_up(draft)) == {"D-d", "WP-d"}
        draft.commit("decision: catch up")
    guarded.push("main")

    alone = guarded.server.clone(tmp_path / "no-board", "--single-branch")
    answer = alone.json("gate", "check", *DEPLOY, "--offline", code=1)
    assert (answer["reasons"], alone.state_of("WP-d")) == (
        ["D-d has been used already"],
        "released",
    )


@pytest.mark.parametrize("place", ["main", "board"])
def test_one_of_six_fresh_clones_that_race_for_an_approval_wins(guarded, tmp_path, place):
    guarded.request("D-d", *DEPLOY)
    if place == "main":
        guarded.approve("D-d", "--once")
    else:
        post_vote(guarded, "D-d", guarded.ana, once=True)
    guarded.push("main")
    jobs = [guarded.server.clone(tmp_path / f"job-{n}", "--single-branch") for n in range(6)]
    command = ["git", "agent", "gate", "check", *DEPLOY, "--consume", "--json"]
    with ThreadPoolExecutor(len(jobs)) as pool:
        results = list(pool.map(lambda job: run_program(command, job.path), jobs))

    assert sorted(one.code for one in results) == [0, 1, 1, 1, 1, 1]
    reasons = [json.loads(one.out)["reasons"] for one in results if one.code]
    assert reasons == [["D-d has been used already"]] * 5


def test_a_gate_learns_of_a_revocation_or_cannot_tell(guarded, tmp_path):
    guarded.allow("D-d", *DEPLOY)
    guarded.push("main", "main:topic")
    stale = guarded.server.clone(tmp_path / "stale")
    narrow = guarded.server.clone(tmp_path / "narrow", "--single-branch", "--branch=topic")
    guarded.server.git("branch", "--move", "main", "trunk")
    guarded.agent("decision", "revoke", "D-d", "--key", guarded.ana.private)
    guarded.push("main:trunk")

    stale.agent("gate", "check", *DEPLOY, "--offline")
    stale.agent("gate", "check", *DEPLOY, "--offline", "--consume", code=2)
    guarded.server.git("symbolic-ref", "HEAD", "refs/heads/gone")
    assert "no longer has the default branch" in stale.agent("gate", "check", *DEPLOY, code=3).text
    guarded.server.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    for clone in (stale, narrow):
        assert "revoked" in clone.agent("gate", "check", *DEPLOY, code=1).text
    stale.git("remote", "set-url", "origin", tmp_path / "unreachable")
    assert "--offline" in stale.agent("gate", "check", *DEPLOY, code=3).text


def test_the_push_hook_keeps_the_board_whole_and_apart(guarded):
    guarded.amend("protect", "*")
    guarded.request("D-d", *DEPLOY)
    guarded.push("main")
    for key in (guarded.ana, guarded.bo):
        post_vote(guarded, "D-d", key)

    assert guarded.refusal("+origin/agent-board~:agent-board").rules == {"board-rewound"}
    assert guarded.refusal(":agent-board").rules == {"board-rewound"}
    for refspec in ("main:Agent-Board", "refs/agent/board-seen"):
        assert guarded.refusal(refspec).rules == {"ref-name"}
    guarded.git("merge", "--allow-unrelated-histories", "--no-edit", "origin/agent-board")
    assert "board-merged" in guarded.refusal("main").rules


def test_a_commit_on_the_board_is_not_taken_for_judged(guarded):
    guarded.request("D-d", *DEPLOY)
    guarded.approve_by_hand("D-d")
    guarded.commit()
    guarded.push(f"HEAD:{BOARD}")
    assert "verdict-unsigned" in guarded.refusal("HEAD:refs/heads/side").rules


def test_a_stop_holds_a_start_and_is_lifted_for_those_who_lack_its_question(guarded, tmp_path):
    guarded.mission()
    guarded.push("main")
    guarded.request("D-d", *DEPLOY)
    guarded.agent("sync")
    guarded.finish("M-x/1")
    lead = guarded.server.clone(tmp_path / "lead")
    stop = lead.json("mission", "block", "M-x", "-m", "Wait", "--key", guarded.ana.private)["id"]
    start = ("milestone", "start", "M-x/2", "--as", AGENT)
    assert f"git agent wait {stop}" in guarded.agent(*start, code=1).err
    assert guarded.json("log", "M-x")[0]["stopped"]

    (no,) = board_of(lead).noes()
    lifting = {"origin": no.statement.origin, "lifts": [no.statement.digest]}
    forged = vote(
        guarded.eve, "approve", no.statement.question, approver=guarded.bo.name, **lifting
    )
    HostileWriter(guarded.server).post(forged)
    assert guarded.refusal().rules == {"stopped"}

    lead.agent("approve", stop, "--key", guarded.bo.private)
    guarded.push("main")
    guarded.agent(*start)
    lead.agent("decision", "revoke", stop, "--key", guarded.ana.private)
    guarded.agent("sync")
    assert "stopped" in guarded.agent("milestone", "pass", "M-x/2", "--as", AGENT, code=1).err


@pytest.mark.parametrize("place", ["branch", "board"])
def test_a_later_choice_overrules_an_earlier_one_for_the_same_gate(guarded, place):
    def choose(id, option):
        guarded.request(id, *DEPLOY, "--option", "keep it", "--option", "delete it")
        verb = ["approve"] if place == "board" else ["decision", "approve"]
        return guarded.agent(*verb, id, "--option", option, "--key", guarded.ana.private)

    def check(option, code):
        return guarded.json("gate", "check", *DEPLOY, "--option", option, code=code)

    choose("D-1", "delete it")
    check("delete it", 0)
    assert "objections" not in guarded.json("list", "decisions")[0]
    before = guarded.rev()
    assert 'chose "delete it"' in choose("D-2", "keep it").err
    check("keep it", 0)
    if place == "board":
        guarded.git("reset", "--hard", before)

    assert "overruled" in check("delete it", 1)["reasons"][0]
    (first,) = (one for one in guarded.json("list", "decisions") if one["decision_id"] == "D-1")
    assert first["objections"][0]["kind"] == "overruled"
    choose("D-3", "delete it")
    assert check("delete it", 0)["decision"] == "D-3"


def test_log_shows_each_vote_once_wherever_it_is(guarded, tmp_path):
    def story():
        return [(one["to"], "revoked" in one) for one in guarded.json("log", "D-d")]

    guarded.request("D-d", *DEPLOY)
    guarded.push("main")
    post_vote(guarded, "D-d", guarded.ana)
    post_vote(guarded, "D-d", guarded.bo, "revoke")
    told = story()
    assert told == [("approved", True), ("approved", False), ("open", False)]

    reader = guarded.server.clone(tmp_path / "reader")
    assert "default branch is left as it is" in reader.agent("sync").err
    assert reader.rev() == guarded.server.rev("main")
    assert guarded.json("sync")["recorded"] == ["D-d"]
    assert sorted(story()) == sorted(told)


def test_no_merge_voids_the_approvals_by_beginning_the_project_again(guarded):
    guarded.allow("D-d", *DEPLOY)
    guarded.push("main")
    orphan = guarded.git("commit-tree", "origin/main~2^{tree}", "-m", "again").out.strip()
    guarded.git("merge", "--allow-unrelated-histories", "--strategy=ours", "-m", "merge", orphan)

    assert guarded.refusal().rules == {"second-beginning"}


def test_a_secret_in_an_unsigned_entry_does_not_stop_the_catching_up(guarded, tmp_path):
    guarded.mission()
    guarded.request("D-d", *DEPLOY)
    guarded.push("main")
    post_vote(guarded, "D-d", guarded.ana, once=True)
    lead = guarded.server.clone(tmp_path / "lead")
    stop = lead.json("mission", "block", "M-x", "-m", "Wait", "--key", guarded.ana.private)["id"]
    lead.agent("approve", stop, "--key", guarded.bo.private)
    (copy,), secret = board_of(lead).questions(stop), "ghp_" + "a1B2" * 9
    HostileWriter(guarded.server).post(
        BoardUse.of(question_in(guarded, "D-d"), secret, now()),
        copy.evolve(decision=copy.decision.evolve(task_id=secret)),
    )

    assert guarded.json("sync")["recorded"] == ["D-d"]
    assert guarded.read_json(".agent/verdicts/D-d/used.json")["by"] == "[redacted]"
