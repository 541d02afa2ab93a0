"""The product from end to end, in one repository."""

import pytest

from support.repos import AGENT, LEAD


@pytest.mark.cold
def test_a_decision_is_asked_answered_and_rebuilt_in_a_fresh_clone(hooked, tmp_path):
    hooked.ask("D-1", "--wait")
    hooked.agent("decision", "approve", "D-1", "-m", "We already run it.")

    assert f"Agent-Decision: D-1 open -> approved by {LEAD}" in hooked.message()
    assert [one["status"] for one in hooked.json("list", "waitpoints")] == ["released"]
    assert hooked.status() == ""
    log = hooked.json("log", "D-1")
    assert [(one["from"], one["to"], one["actor"]) for one in log] == [
        ("open", "approved", LEAD),
        ("new", "open", AGENT),
    ]
    assert hooked.clone(tmp_path / "fresh").json("log") == hooked.json("log")


def test_a_hand_edit_gets_its_trailer_and_an_illegal_one_is_refused(hooked):
    hooked.ask("D-1")
    hooked.approve_by_hand("D-1")
    hooked.commit("docs: agree")
    assert hooked.message().endswith(f"Agent-Decision: D-1 open -> approved by {LEAD}")

    hooked.edit(".agent/decisions/D-1.json", status="rejected")
    assert hooked.commit(code=1).rules == {"illegal-step"}


def test_a_mission_goes_to_completion(hooked):
    hooked.mission("M-x", command="test -f done")
    hooked.agent("milestone", "start", "M-x/MS-001")
    assert hooked.agent("milestone", "pass", "M-x/MS-001", code=1).rules == {"milestone-evidence"}
    hooked.commit_file("done", "")
    hooked.agent("milestone", "pass", "M-x/MS-001")
    assert hooked.agent("mission", "complete", "M-x", code=1).rules == {"mission-incomplete"}

    waiver = hooked.json("milestone", "waive", "M-x/MS-002", "--request", "--as", AGENT)["id"]
    hooked.agent("decision", "approve", waiver)
    hooked.agent("milestone", "waive", "M-x/MS-002", "--decision", waiver)
    hooked.agent("mission", "complete", "M-x")

    assert hooked.state_of("M-x") == "completed"
    assert hooked.json("verify")["findings"] == []


def test_the_server_and_verify_refuse_what_skipped_the_commit_hook(repo, server):
    repo.ask("D-1")
    repo.push()
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()

    assert repo.push(code=1).rules == {"self-approval"}
    assert repo.agent("verify", code=1).rules == {"self-approval"}
    assert repo.json("log")[0]["illegal"]
    assert server.json("verify")["ok"]


def test_once_there_is_an_approver_only_her_key_gives_a_verdict(signed, server, ana):
    signed.ask("D-1")
    assert signed.agent("decision", "approve", "D-1", code=1).rules == {"verdict-unsigned"}
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    signed.push()

    signed.ask("D-2")
    signed.approve_by_hand("D-2")
    signed.commit()
    assert signed.push(code=1).rules == {"verdict-unsigned"}
