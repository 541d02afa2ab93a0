"""Two branches act on one decision, and `resolve` settles it."""

import pytest

from support.branches import WAYS, Team, story
from support.prepared import built_once
from support.repos import AGENT, LEAD

pytest_plugins = ["support.guarded"]
CY = "cy@example.com"


@pytest.fixture
@built_once
def two_approvers(repo, ana, bo):
    """Architecture takes one signature, and a release both."""
    policy = (repo.path / ".agent/policy.toml").read_text()
    tables = f"{ana.as_approver}{bo.as_approver}\n[quorum]\nrelease = 2\n"
    repo.commit_file(".agent/policy.toml", policy + tables, "chore: enrol two")
    return repo


def statuses(repo, kind):
    return sorted(one["status"] for one in repo.json("list", kind))


@pytest.mark.parametrize("way", [*WAYS, "am"])
def test_opposed_verdicts_are_asked_again_and_both_stay_on_record(repo, server, way):
    repo.ask("D-1", "--wait")
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1", "-m", "We run it.")
    team.side.agent("decision", "reject", "D-1", "-m", "Too slow.")

    team.settle(way)

    old = repo.json("show", "D-1")
    new = repo.json("show", old["superseded_by_decision_id"])
    assert (new["status"], new["prompt"], new["requested_by"]) == ("open", old["prompt"], AGENT)
    assert all(said in old["rationale"] for said in (LEAD, "We run it.", CY, "Too slow."))
    assert statuses(repo, "waitpoints") == ["pending", "released"]
    assert story(repo, "D-1")[-1] == f"superseded by {CY}"
    assert story(repo, new["decision_id"]) == [f"open by {AGENT}"]
    assert f"asked again as {new['decision_id']}" in repo.message()


@pytest.mark.parametrize("way", WAYS[1:])
def test_opposed_signed_verdicts_are_asked_again_with_no_key(two_approvers, server, ana, bo, way):
    repo = two_approvers
    repo.ask("D-1", "--wait")
    team = Team.of(repo, server)
    repo.agent("decision", "reject", "D-1", "--key", ana.private)
    team.side.agent("decision", "approve", "D-1", "--key", bo.private)

    team.settle(way)

    assert statuses(repo, "decisions") == ["open", "superseded"]
    assert statuses(repo, "waitpoints").count("pending") == 1
    assert len(list((repo.path / ".agent/verdicts/D-1").iterdir())) == 2
    repo.agent("gate", "check", "--action", "architecture", "--resource", "queue-D-1", code=1)


@pytest.mark.parametrize("way", WAYS[1:])
def test_verdicts_that_agree_are_joined(two_approvers, server, ana, bo, way):
    repo = two_approvers
    repo.ask("D-1", "--wait")
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1", "--key", ana.private)
    team.side.agent("decision", "approve", "D-1", "--key", bo.private)

    team.settle(way)

    assert story(repo, "D-1") == [f"open by {AGENT}", f"approved by {LEAD}"]
    assert len(list((repo.path / ".agent/verdicts/D-1").iterdir())) == 2


@pytest.mark.parametrize("way", WAYS[1:])
def test_votes_cast_in_parallel_close_the_decision(two_approvers, server, ana, bo, way):
    repo, gate = two_approvers, ("--action", "release", "--resource", "v1")
    repo.agent("decision", "request", "Ship?", *gate, "--id", "D-1", "--wait", "--as", AGENT)
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1", "--key", ana.private)
    team.side.agent("decision", "approve", "D-1", "--key", bo.private)

    team.settle(way)

    assert story(repo, "D-1") == [f"open by {AGENT}", f"approved by {bo.name}"]
    votes = [one["actor"] for one in repo.json("log", "D-1") if one["from"] == one["to"]]
    assert sorted(votes) == [ana.name, bo.name]
    assert statuses(repo, "waitpoints") == ["released"]
    repo.agent("gate", "check", *gate)


@pytest.mark.parametrize(
    ("way", "waiter"), [("merge into main", "side"), ("rebase", "side"), ("rebase", "main")]
)
def test_a_waitpoint_follows_a_verdict_from_the_other_side(repo, server, way, waiter):
    repo.ask("D-1")
    team = Team.of(repo, server)
    waits, answers = (repo, team.side) if waiter == "main" else (team.side, repo)
    waits.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1", "--as", AGENT)
    answers.agent("decision", "approve", "D-1", "--as", LEAD)

    team.settle(way)

    assert story(repo, "D-1") == [f"open by {AGENT}", f"approved by {LEAD}"]
    assert story(repo, "WP-1") == [f"pending by {AGENT}", f"released by {LEAD}"]


@pytest.mark.parametrize("command", ["resolve", "repair"])
def test_a_merge_with_no_hook_stands_until_its_step_is_taken(repo, server, command):
    repo.ask("D-1")
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1")
    team.side.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1", "--as", AGENT)
    team.sync()
    team.side.git("merge", "--no-edit", "--no-verify", "origin/main")
    team.side.ask("D-2")
    assert team.side.push("HEAD:main", code=1).rules == {"waitpoint-decision"}

    team.side.agent(command)

    team.land()
    assert story(repo, "WP-1") == [f"pending by {AGENT}", f"released by {LEAD}"]


@pytest.mark.parametrize("way", [*WAYS[1:], "cherry-pick"])
def test_the_further_version_is_taken_and_else_the_default_branchs(repo, server, way):
    for id in ("D-1", "D-2"):
        repo.ask(id)
    team = Team.of(repo, server)
    repo.agent("decision", "revise", "D-1")
    team.side.agent("decision", "cancel", "D-1", "--as", AGENT)
    repo.agent("decision", "cancel", "D-2", "--as", AGENT)
    team.side.agent("decision", "approve", "D-2", "-m", "Fine.")
    repo.ask("D-3", prompt="Ours?")
    team.side.ask("D-3", prompt="Theirs?")

    actions = team.settle(way)

    assert statuses(repo, "decisions") == ["canceled", "canceled", "open"]
    assert repo.json("show", "D-3")["prompt"] == "Ours?"
    assert actions == [
        f"D-1: took canceled, which is further than revision_requested by {LEAD} [revise]",
        f"D-2: kept canceled; the other side had approved by {CY} [approve: Fine.]",
        'D-3: kept "Ours?"; the other side had "Theirs?"',
    ]
    assert f"D-2: {repo.json('log', 'D-2')[0]['note']}" == actions[1]


def test_the_code_and_other_work_are_left_alone(repo, server):
    repo.ask("D-1")
    team = Team.of(repo, server)
    side = team.side
    for clone, verdict in ((repo, "approve"), (side, "reject")):
        clone.agent("decision", verdict, "D-1")
        clone.commit_file("app.py", verdict)
        clone.commit_file(".agent/rules.md", verdict)
    team.meet("merge main in")
    side.write("staged", "")
    side.git("add", "staged")
    side.write("README.md", "Unstaged.\n")
    before = side.status()

    assert side.json("resolve", "--dry-run")["paths"] and side.status() == before
    said = side.agent("resolve").out

    assert ".agent/rules.md" in said and "app.py" in said and "git merge --continue" in said
    left = {line for line in side.status().splitlines() if "decisions" not in line}
    assert left == {"AA .agent/rules.md", "AA app.py", "A  staged", " M README.md"}
    assert side.json("resolve")["paths"] == []


def test_a_conflict_that_someone_has_begun_to_edit_is_not_overwritten(repo, server):
    repo.ask("D-1")
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1")
    team.side.agent("decision", "reject", "D-1")
    team.meet("rebase")
    file = team.side.path / ".agent/decisions/D-1.json"
    file.write_text(edited := file.read_text().replace("Use Postgres?", "Use what?"))

    hint = team.side.json("resolve", code=1)["error"]["hints"][-1]

    assert file.read_text() == edited
    team.side.git(*hint.partition("git ")[2].split())
    team.side.agent("resolve")


def test_am_without_a_three_way_merge_is_told_how_to_get_one(repo, server):
    repo.ask("D-1")
    team = Team.of(repo, server)
    repo.agent("decision", "approve", "D-1")
    team.side.agent("decision", "reject", "D-1")
    repo.git("am", input=team.side.git("format-patch", "--stdout", "-1").out, code=128)

    hint = repo.json("resolve", code=1)["error"]["hints"][0]
    repo.git("fetch", team.side.path, "topic")
    repo.git(*hint.partition(";")[0].split()[1:], code=1)
    repo.agent("resolve")
    repo.git("am", "--continue")

    repo.push()
    assert repo.state_of("D-1") == "superseded"


def test_a_revision_that_a_branch_only_inherited_opposes_no_later_verdict(repo, server):
    repo.ask("D-1")
    repo.ask("D-2")
    repo.agent("decision", "revise", "D-1", "-m", "Say more.")
    team = Team.of(repo, server)
    repo.agent("decision", "reopen", "D-1", "--as", AGENT)
    repo.agent("decision", "approve", "D-1")
    repo.agent("decision", "approve", "D-2")
    team.side.agent("decision", "cancel", "D-2")

    team.settle("merge main in")

    assert statuses(repo, "decisions") == ["approved", "approved"]


def test_no_merge_is_staged_that_sets_a_signed_no_aside(guarded):
    for id in ("D-1", "D-2"):
        guarded.request(id, "--action", "destructive", "--resource", id)
    guarded.push("main")
    guarded.git("switch", "--create", "topic")
    guarded.agent("decision", "supersede", "D-1", "--by", "D-2", "--as", AGENT)
    guarded.git("switch", "main")
    guarded.agent("decision", "revise", "D-1", "-m", "Say more.", "--key", guarded.ana.private)
    guarded.push("main")
    guarded.git("switch", "topic")
    guarded.git("merge", "main", code=1)
    guarded.agent("resolve")
    guarded.git("commit", "--no-edit")

    guarded.push("HEAD:main")
    assert guarded.state_of("D-1") == "revision_requested"
