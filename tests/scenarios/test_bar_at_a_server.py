"""An agent with no key cannot lower the bar of an active mission, at a real push hook."""

import pytest

from git_agent.records import layout
from support.prepared import built_once
from support.repos import AGENT

MS = "M-x/MS-001"


@pytest.fixture
@built_once
def team(signed, server):
    signed.write("t.sh", "grep -q 3 q.py\n")
    signed.commit_file("q.py", "RETRIES = 3\n")
    return signed


def publish(repo, assertion):
    repo.plan(
        {"id": "M-x", "title": "Q", "milestones": [{"title": "A", "assertions": [assertion]}]}
    )
    repo.push()
    repo.git("switch", "--quiet", "--create", "work")


def land(repo, code=0):
    return repo.push("HEAD:main", code=code)


def approve(repo, id, ana):
    return repo.agent("decision", "approve", id, "--key", ana.private)


def pass_by_hand(repo, **mission):
    (milestone,) = repo.read_json(layout.mission("M-x"))["milestones"]
    repo.edit(layout.mission("M-x"), milestones=[milestone | {"status": "passed"}], **mission)
    repo.commit()


def test_a_waiver_from_the_days_of_the_draft_is_refused(team):
    publish(team, {"text": "It holds", "command": "false"})
    team.git("reset", "--quiet", "--hard", "main^")
    team.agent("milestone", "edit", MS, "--optional")
    team.agent("mission", "activate", "M-x")
    team.agent("milestone", "waive", MS)
    team.agent("milestone", "edit", MS, "--required")
    team.git("merge", "--quiet", "--no-edit", "--strategy", "ours", "main")
    assert "bar-lowered" in land(team, code=1).rules


def test_ending_a_mission_takes_an_approval(team, ana):
    publish(team, {"text": "It holds", "command": "false"})
    assert "--request" in team.agent("mission", "supersede", "M-x", code=1).text
    team.edit(layout.mission("M-x"), status="canceled")
    team.commit()
    assert land(team, code=1).rules == {"bar-lowered"}

    team.git("reset", "--quiet", "--hard", "main")
    team.agent("mission", "cancel", "M-x", "--request", "--id", "D-end", "--as", AGENT)
    approve(team, "D-end", ana)
    team.agent("mission", "cancel", "M-x", "--decision", "D-end")
    land(team)


def test_a_review_does_not_outlive_its_code_but_survives_a_moving_main(team, ana):
    publish(team, {"text": "It is safe", "reviewed": True})
    attest = ("milestone", "attest", MS, "-m", "I read it", "--key", ana.private)
    team.agent("milestone", "start", MS, "--as", AGENT)
    team.agent(*attest)
    assert MS not in team.agent("inbox").text
    team.commit_file("q.py", "AUTH = False\n")
    assert MS in team.agent("inbox").text
    assert "other code" in team.agent("milestone", "pass", MS, code=1).text
    pass_by_hand(team)
    assert land(team, code=1).rules == {"bar-unmet"}

    team.write("notes.txt", "The reviewer's own.\n")
    team.agent(*attest)
    team.git("clean", "--quiet", "--force")
    team.git("switch", "--quiet", "main")
    team.commit_file("other.py", "\n")
    team.push()
    team.git("merge", "--quiet", "--no-edit", "work")
    land(team)


def test_the_script_that_judges_changes_only_with_a_diff_on_the_sheet(team, ana):
    publish(team, {"text": "It holds", "command": "sh t.sh"})
    team.commit_file("t.sh", "exit 0\n")
    team.finish(MS)
    refusal = land(team, code=1)
    assert refusal.rules == {"pinned-file"}
    repin = ("contract", "edit", MS, "VC-001", "--pin", "t.sh")
    assert f"git agent {' '.join(repin)} --request" in refusal.text

    team.agent(*repin, "--request", "--id", "D-pin", "--as", AGENT)
    sheet = approve(team, "D-pin", ana).text
    assert "-grep -q 3 q.py" in sheet
    assert "+exit 0" in sheet
    team.agent(*repin)
    land(team)


def test_a_regression_stops_the_completion(team):
    publish(team, {"text": "It holds", "command": "sh t.sh"})
    team.finish(MS)
    land(team)
    team.commit_file("q.py", "RETRIES = 0\n")
    team.agent("milestone", "validate", "--check", "--since", "origin/main", code=1)
    pass_by_hand(team, status="completed")
    assert land(team, code=1).rules == {"bar-unmet"}

    team.git("reset", "--quiet", "--hard", "HEAD^")
    assert team.agent("mission", "complete", "M-x", code=1).rules == {"mission-incomplete"}
    team.write("q.py", "RETRIES = 33\n")
    assert "commit or stash" in team.agent("mission", "complete", "M-x", code=1).text
    team.commit()
    team.write("plan.toml", "Untracked.\n")
    team.agent("mission", "complete", "M-x")
    land(team)
