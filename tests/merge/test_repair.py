"""A bad commit that got in is taken back, and nothing else is."""

import pytest

from support.branches import Team, milestones, story, text
from support.repos import AGENT, LEAD

D_1 = ".agent/decisions/D-1.json"
MISSION = ".agent/missions/M-x/mission.json"


def test_reads_report_a_forged_approval_and_repair_takes_back_only_that(repo, server):
    repo.ask("D-1")
    legal = (repo.path / D_1).read_bytes()
    repo.approve_by_hand("D-1", by=AGENT)
    repo.write(".agent/decisions/D-2.json", "{")
    bad = repo.commit_file("app.py", "")
    repo.ask("D-3")
    listed = repo.agent("list", "decisions", "--json")
    assert [one["status"] for one in listed.json] == ["open", "open"] and bad[:7] in listed.err

    planned = repo.json("repair", "--dry-run")
    assert (planned["commit"], planned["paths"]) == (None, [D_1, ".agent/decisions/D-2.json"])
    said = repo.agent("repair").out

    assert f"{D_1}: restored [self-approval in {bad[:7]}]" in said
    assert repo.git("diff", "--name-only", "HEAD~").out.split() == planned["paths"]
    assert (repo.path / D_1).read_bytes() == legal
    assert story(repo, "D-1")[1:] == [
        f"approved by {AGENT} (inferred) (illegal)",
        f"open by {LEAD} (repair)",
    ]
    repo.push()
    assert repo.json("repair")["commit"] is None


def test_a_false_trailer_is_retracted(repo, server):
    repo.ask("D-1")
    bad = repo.commit_file("a", "", f"feat: a\n\nAgent-Decision: D-1 open -> approved by {LEAD}")
    assert repo.push(code=1).rules == {"false-trailer"}

    repo.agent("repair")

    assert f"Agent-Retract: {bad}" in repo.message()
    repo.push()


@pytest.mark.parametrize("squasher", ["git", "forge"])
def test_a_branch_whose_trailers_were_retracted_can_be_squashed(repo, server, squasher):
    team = Team.of(repo, server)
    team.side.ask("D-1")
    trailers = f"Agent-Decision: D-1 open -> approved by {LEAD}\nAgent-Mission: done"
    team.side.commit(f"feat: a\n\n{trailers}", "--allow-empty", "--no-verify")
    team.side.agent("repair")

    if squasher == "git":
        team.meet("squash")
        team.side.git("commit", "--no-edit")
        team.land()
    else:
        team.squash("topic", team.github_message("origin/main..topic"))

    assert story(repo, "D-1") == [f"open by {AGENT} (inferred)"]


def test_a_repair_answers_for_its_own_trailers(repo):
    repo.commit(f"feat: a\n\nAgent-Decision: D-1 new -> open by {LEAD}", "--allow-empty")
    repo.agent("repair")
    message = f"{repo.message()}\nAgent-Decision: D-2 new -> open by {LEAD}"
    repo.commit(message, "--allow-empty", "--amend")

    assert "there is no decision D-2" in repo.agent("verify", code=1).text


def test_uncommitted_edits_are_not_overwritten(repo):
    repo.ask("D-1")
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    repo.edit(D_1, rationale="Mine.")

    assert "uncommitted" in repo.agent("repair", code=1).err
    assert repo.read_json(D_1)["rationale"] == "Mine."


def test_a_valid_vote_in_an_illegal_commit_still_counts(signed, server, ana):
    signed.ask("D-1", "--wait")
    signed.agent("decision", "reject", "D-1", "-m", "No.", "--key", ana.private)
    signed.edit(D_1, status="approved", selected_option="approve")
    signed.commit("chore: agree", "--amend")

    signed.agent("repair")

    signed.push()
    assert (signed.read_json(D_1)["status"], signed.read_json(D_1)["rationale"]) == (
        "rejected",
        "No.",
    )
    assert [one["status"] for one in signed.json("list", "waitpoints")] == ["blocked"]


def test_legal_steps_and_prose_on_top_of_an_illegal_change_are_kept(repo, server):
    def set_status(index, status):
        listed = repo.read_json(MISSION)["milestones"]
        listed[index]["status"] = status
        repo.edit(MISSION, milestones=listed)

    repo.mission("M-x")
    repo.ask("D-1")
    repo.agent("milestone", "validate", "M-x/MS-002")
    created = repo.read_json(D_1)["created_at"]
    set_status(0, "passed")
    repo.edit(D_1, created_at="2020-01-01T00:00:00Z")
    repo.commit_file(".agent/missions/M-x/command-log.md", "My own words.\n")
    set_status(1, "in_progress")
    repo.approve_by_hand("D-1")
    repo.commit()

    repo.agent("repair")

    repo.push()
    assert [status for _, status in milestones(repo).values()] == ["planned", "in_progress"]
    assert (repo.read_json(D_1)["status"], repo.read_json(D_1)["created_at"]) == (
        "approved",
        created,
    )
    assert all(part in text(repo, "command-log.md") for part in ("`true`", "My own words."))
    assert story(repo, "D-1") == [f"open by {AGENT}", f"approved by {LEAD} (inferred)"]


def test_an_unsigned_verdict_from_before_the_first_approver_stays_out_once_merged(repo, ana):
    repo.git("switch", "--quiet", "-c", "topic")
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1")
    repo.git("switch", "--quiet", "main")
    policy = (repo.path / ".agent/policy.toml").read_text()
    repo.commit_file(".agent/policy.toml", policy + ana.as_approver, "chore: enrol Ana")
    repo.git("merge", "--no-commit", "topic")

    repo.agent("resolve")
    repo.git("merge", "--continue")

    assert repo.json("verify")["findings"] == []
    assert repo.state_of("D-1") == "open"
