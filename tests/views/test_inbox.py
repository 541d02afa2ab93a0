"""`inbox` and `next`, which both look at every branch."""

import subprocess

from support.by_hand import decision
from support.faults import self_approve
from support.repos import AGENT


def waiting(repo, *options):
    return [(item["id"], item["refs"][0]) for item in repo.json("inbox", *options)]


def ask_on(repo, branch, id, *options):
    repo.git("switch", "--quiet", "--create", branch, "main")
    repo.ask(id, *options)
    repo.git("switch", "--quiet", "main")


def test_questions_come_from_everywhere_oldest_first_and_each_command_answers(
    repo, server, tmp_path
):
    ask_on(repo, "remote-only", "D-e", "--wait")
    repo.push("remote-only")
    ask_on(repo, "forked", "D-d")
    repo.git("update-ref", "refs/pull/7/head", "forked")
    repo.git("branch", "--quiet", "-D", "remote-only", "forked")
    repo.worktree(tmp_path / "busy", "busy").ask("D-c")
    detached = repo.worktree(tmp_path / "detached", "gone")
    detached.git("switch", "--quiet", "--detach")
    detached.ask("D-b")
    repo.ask("D-a")

    items = repo.json("inbox")
    assert [(item["id"], item["refs"][0]) for item in items] == [
        ("D-e", "origin/remote-only"),
        ("D-d", "refs/pull/7/head"),
        ("D-c", "busy"),
        ("D-b", str(detached.path)),
        ("D-a", "main"),
    ]
    assert items[0]["blocks"][0]["status"] == "pending"
    assert items[0]["commands"]["approve"] in repo.agent("inbox").out
    for item in items:
        subprocess.run(item["commands"]["approve"], shell=True, cwd=repo.path, check=True)
    assert waiting(repo) == []


def test_a_question_that_many_branches_inherit_is_one_item_until_main_answers(repo):
    repo.ask("D-1")
    ask_on(repo, "topic", "D-2")
    assert waiting(repo) == [("D-1", "main"), ("D-2", "topic")]
    repo.agent("decision", "cancel", "D-1", "--as", AGENT)
    assert waiting(repo) == [("D-2", "topic")]


def test_the_newer_copy_of_a_branch_counts(repo, server, tmp_path):
    lead = server.clone(tmp_path / "lead")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.ask("D-1")
    repo.push()
    assert waiting(lead) == []
    assert waiting(lead, "--fetch") == [("D-1", "origin/topic")]

    lead.agent("decision", "revise", "D-1", "--branch", "topic")
    assert waiting(lead) == []
    lead.push("topic")
    repo.git("pull", "--quiet", "origin", "topic")
    repo.agent("decision", "reopen", "D-1", "--prompt", "Use SQLite?", "--as", AGENT)
    repo.push()
    assert [item["prompt"] for item in lead.json("inbox", "--fetch")] == ["Use SQLite?"]


def test_two_branches_may_use_one_id_for_different_questions(repo):
    ask_on(repo, "one", "D-1")
    ask_on(repo, "two", "D-1")
    repo.agent("decision", "reject", "D-1", "--branch", "one")
    assert waiting(repo) == [("D-1", "two")]


def test_the_users_own_files_beside_the_decisions_are_passed_over(repo):
    repo.ask("D-1")
    repo.commit_file(".agent/decisions/index.json", '{"open": []}')
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit_file(".agent/decisions/old.json", (repo.path / decision("D-1")).read_bytes())
    assert waiting(repo) == [("D-1", "main")]
    assert [one["id"] for one in repo.json("status")["waiting"]] == ["D-1"]


def test_a_forged_verdict_hides_nothing(repo):
    repo.ask("D-1")
    self_approve(repo, "D-1")
    assert waiting(repo) == [("D-1", "main")]


def test_what_a_person_may_not_or_need_not_answer_is_left_out(repo, ana, bo):
    policy = (repo.path / ".agent/policy.toml").read_text()
    policy += f"{ana.as_approver}{bo.as_approver}\n[quorum]\narchitecture = 2\n"
    repo.commit_file(".agent/policy.toml", policy)
    repo.ask("D-1")
    repo.ask("D-2", "--as", bo.name)
    repo.agent("decision", "approve", "D-1", "--key", ana.private)

    assert waiting(repo) == [("D-2", "main")]
    assert waiting(repo, "--as", "cy") == []
    assert "2 questions not for you" in repo.agent("inbox", "--as", "cy").err
    assert len(waiting(repo, "--all")) == 2
    repo.git("config", "agent.signingKey", bo.private)
    assert [(one["id"], one["approvals"]) for one in repo.json("inbox")] == [("D-1", 1)]


def test_a_remote_that_is_down_fails_the_fetch_and_hides_nothing(repo, tmp_path):
    repo.ask("D-1")
    repo.git("remote", "add", "origin", tmp_path / "nowhere")
    result = repo.agent("inbox", "--fetch", code=3)
    assert "D-1" in result.out
    assert "git fetch origin failed" in result.err


def test_more_branches_start_no_more_processes(repo, tmp_path):
    def processes():
        trace = tmp_path / "trace"
        trace.write_text("")
        repo.agent("inbox", env={"GIT_TRACE": str(trace)})
        return trace.read_text().count("built-in:")

    ask_on(repo, "first", "D-first")
    few = processes()
    for name in ("a", "b", "c"):
        ask_on(repo, name, f"D-{name}")
    assert 0 < processes() <= few


def test_a_request_is_marked_stale_once_its_branch_changes_the_file(repo):
    def stale():
        return [item["stale"] and item["stale"]["paths"] for item in repo.json("inbox")]

    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit_file("plan.md", "One")
    for subject in (("--proposal", "plan.md"), ("--merge-into", "main")):
        repo.agent("decision", "request", "Well?", *subject, "--as", AGENT)
    assert stale() == [None, None]
    repo.commit_file("plan.md", "Two")
    repo.git("switch", "--quiet", "main")
    assert stale() == [["plan.md"], ["plan.md"]]
    assert "git agent decision refresh" in repo.agent("inbox").out


def test_a_reviewed_assertion_waits_from_when_the_rest_passes_until_it_is_attested(signed, ana):
    signed.mission(milestones=1)
    signed.agent("contract", "add", "M-x/1", "It reads well", "--reviewed")
    signed.git("switch", "--quiet", "--create", "topic")
    signed.agent("milestone", "start", "M-x/1", "--as", AGENT)
    assert waiting(signed) == []
    signed.agent("milestone", "pass", "M-x/1", "--as", AGENT, code=1)
    signed.git("branch", "older")

    (item,) = signed.json("inbox")
    assert (item["id"], item["prompt"]) == ("M-x/MS-001", "It reads well")
    assert item["commands"]["attest"] in signed.agent("inbox").out
    assert waiting(signed, "--as", AGENT) == []
    signed.agent(*item["commands"]["attest"].split()[2:], "--key", ana.private)
    assert waiting(signed) == []


def test_an_approved_waiver_is_the_next_step_everywhere(repo):
    repo.mission()
    repo.agent("milestone", "waive", "M-x/2", "--request", "--id", "D-1", "--as", AGENT)
    waive = "git agent milestone waive M-x/MS-002"
    assert waive not in repo.agent("status").out
    repo.agent("decision", "approve", "D-1")

    assert repo.json("status")["missions"][0]["next"] == waive
    assert repo.json("next")[1]["command"] == waive


def ready(repo, actor):
    return [one["milestone_id"] for one in repo.json("next", "--as", actor)]


def test_next_honours_assignments_and_work_begun_elsewhere(repo, server, tmp_path):
    repo.mission(milestones=4)
    repo.agent("milestone", "add", "M-x", "Last", "--depends-on", "1", "--optional")
    repo.push()
    mine, other = (repo.worktree(tmp_path / name, name) for name in ("mine", "other"))
    far = server.clone(tmp_path / "far")
    assert ready(mine, "me") == ["MS-001", "MS-002", "MS-003", "MS-004"]

    other.agent("milestone", "start", "M-x/1", "--as", "other")
    far.agent("milestone", "start", "M-x/2", "--as", "far")
    far.push("HEAD:refs/heads/far")
    repo.agent("milestone", "assign", "M-x/4", "me")
    assert [one["id"] for one in mine.json("next", "--fetch", "--as", "you")] == ["M-x/MS-003"]
    assert ready(mine, "me") == ["MS-004", "MS-003"]


def test_a_failed_milestone_is_ready_again_for_its_owner(repo):
    repo.mission(milestones=1)
    repo.agent("milestone", "start", "M-x/1", "--as", "me")
    repo.git("branch", "older")
    repo.agent("milestone", "fail", "M-x/1", "--as", "me")
    assert ready(repo, "me") == ["MS-001"]
    assert "assigned to me" in repo.agent("next", "--as", "you").err
