"""A bad commit that got in is taken back, and nothing else is."""

from support.repos import AGENT


def test_a_forged_approval_is_taken_back(repo, server):
    repo.ask("D-1")
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    repo.agent("repair")
    repo.push()
    assert repo.read_json(".agent/decisions/D-1.json")["status"] == "open"
