"""An expiry is read from the server's clock, whatever time a commit claims."""

from git_agent.records import codec, layout
from git_agent.records.vote import Use
from support import by_hand
from support.repos import AGENT

pytest_plugins = ["support.guarded"]


def mark_used_in_time(repo, id):
    use = Use(schema_version=1, decision_id=id, by=AGENT, at="2026-03-01T10:00:00Z")
    repo.write(layout.path_of(use), codec.dump(use))


def approve_until_long_ago(repo, id):
    repo.vote_by_hand(id, repo.ana, expires_at="2026-03-02T00:00:00Z")
    repo.commit()


def test_a_waiver_needs_a_live_approval_when_it_lands(guarded):
    guarded.mission(milestones=1)
    guarded.agent("milestone", "waive", "M-x/MS-001", "--request", "--id", "D-w", "--as", AGENT)
    approve_until_long_ago(guarded, "D-w")
    told = guarded.agent("milestone", "waive", "M-x/MS-001", code=1).err
    assert "D-w expired" in told and "--request" in told
    (milestone,) = guarded.read_json(by_hand.mission())["milestones"]
    guarded.edit(by_hand.mission(), milestones=[milestone | {"status": "waived"}])
    guarded.commit()
    assert "D-w has an expiry" in guarded.refusal().text

    mark_used_in_time(guarded, "D-w")
    guarded.commit("chore: waive", "--amend")
    refusal = guarded.refusal()
    assert refusal.rules == {"late-step"} and "git agent decision refresh D-w" in refusal.text

    guarded.agent("decision", "refresh", "D-w", "--id", "D-again", "--as", AGENT)
    guarded.approve("D-again")
    guarded.push()


def test_a_policy_change_cannot_be_backdated(guarded):
    guarded.agent("policy", "unprotect", "main", "--id", "D-p", "--as", AGENT)
    approve_until_long_ago(guarded, "D-p")
    (proposed,) = (guarded.path / ".agent/changes").iterdir()
    guarded.write(layout.POLICY, proposed.read_text())
    mark_used_in_time(guarded, "D-p")
    guarded.commit()

    assert guarded.refusal().rules == {"late-step"}


def test_the_use_of_a_named_resource_may_be_reported_late(guarded):
    guarded.ask("D-1")
    approve_until_long_ago(guarded, "D-1")
    mark_used_in_time(guarded, "D-1")
    guarded.commit()
    guarded.push()
