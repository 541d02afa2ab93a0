"""Verdicts with --branch and --push."""

import pytest

APPROVE = ("decision", "approve", "D-1")


@pytest.fixture
def topic(repo, server, tmp_path):
    """A worktree whose branch has a question, and is pushed."""
    topic = repo.worktree(tmp_path / "topic", "topic")
    topic.ask("D-1", "--wait")
    topic.push()
    return topic


def state(repo, revision):
    return repo.json("show", "D-1", "--at", revision)["status"]


def hook(repo, name, script):
    folder = "hooks" if repo.path.suffix == ".git" else ".git/hooks"
    repo.write(f"{folder}/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_another_worktree_moves_with_its_branch_and_keeps_its_work(repo, topic):
    topic.write("staged", "1")
    topic.git("add", "staged")
    main = repo.rev()
    repo.agent(*APPROVE, "--branch", "topic")

    assert topic.read_json(".agent/decisions/D-1.json")["status"] == "approved"
    assert (topic.status(), repo.rev()) == ("A  staged\n", main)


def test_an_edit_or_a_rebase_in_that_worktree_stops_the_verdict(repo, topic):
    tip = topic.rev()
    topic.edit(".agent/decisions/D-1.json", prompt="Half written")
    assert "uncommitted" in repo.agent(*APPROVE, "--branch", "topic", code=1).err
    topic.git("restore", ".")
    topic.git("rebase", "--exec", "false", "main", code=1)
    assert "rebase" in repo.agent(*APPROVE, "--branch", "topic", code=1).err
    assert repo.rev("topic") == tip


def test_a_remote_only_branch_is_answered_with_no_checkout(topic, server, tmp_path):
    lead = server.clone(tmp_path / "lead", "--single-branch", hooks=True)
    answer = lead.json(*APPROVE, "--branch", "topic", "--push")

    assert server.rev("topic") == answer["commit"]
    assert (lead.git("branch").out, lead.status()) == ("* main\n", "")


def test_a_push_brings_the_local_branch_along(repo, topic, server):
    repo.agent(*APPROVE, "--branch", "origin/topic", "--push")
    assert (topic.rev(), topic.status()) == (server.rev("topic"), "")
    assert topic.state_of("D-1") == "approved"


def test_unpushed_work_stays_unpushed(repo, topic, server):
    secret = topic.commit_file("secret", "not ready")
    assert "does not have it yet" in repo.agent(*APPROVE, "--branch", "topic", "--push").err
    assert (state(server, "topic"), topic.rev()) == ("approved", secret)
    server.git("cat-file", "-e", secret, code=1)

    topic.ask("D-2")
    refusal = topic.agent("decision", "approve", "D-2", "--push", code=1)
    assert "would publish 2 other commits" in refusal.err


def test_the_unpushed_question_goes_along_with_its_answer(repo, server):
    repo.git("switch", "--quiet", "--create", "fresh", "--track", "origin/main")
    repo.ask("D-1")
    repo.agent(*APPROVE, "--push")
    assert (server.rev("fresh"), server.rev("main")) == (repo.rev(), repo.rev("main"))


def test_an_unpushed_verdict_is_not_given_a_second_time(repo, topic, server):
    topic.commit_file("code", "")
    topic.agent("decision", "reject", "D-1")
    assert "unpushed changes" in topic.agent(*APPROVE, "--push", code=1).err
    assert state(server, "topic") == "open"


def test_a_lost_race_is_retried_with_the_same_signature(signed, topic, server, ana, tmp_path):
    lead = server.clone(tmp_path / "lead")
    rival = topic.commit_file("code", "")
    hook(lead, "pre-push", f'rm "$0"; unset GIT_DIR; git -C "{topic.path}" push -q origin HEAD')
    result = lead.agent(*APPROVE, "--branch", "topic", "--push", "--key", ana.private)

    assert (server.rev("topic~"), state(server, "topic")) == (rival, "approved")
    assert result.err.count("Use Postgres?") == 1


def test_a_refused_push_is_reported_and_leaves_nothing(repo, topic, server):
    tip = topic.rev()
    hook(server, "update", "echo frozen; exit 1")
    assert "frozen" in repo.agent(*APPROVE, "--branch", "topic", "--push", code=1).err
    assert topic.rev() == server.rev("topic") == tip


def test_a_wrong_branch_or_no_remote_is_explained(repo):
    repo.ask("D-1")
    assert "no branch nope" in repo.agent(*APPROVE, "--branch", "nope", code=1).err
    assert "not the name of a branch" in repo.agent(*APPROVE, "--branch", "a..b", code=2).err
    assert "no remote origin" in repo.agent(*APPROVE, "--push", code=1).err
    assert repo.state_of("D-1") == "open"
