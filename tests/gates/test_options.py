"""Approving "keep it" opens no gate for deleting it."""

from git_agent.records import layout
from support.repos import AGENT

pytest_plugins = ["support.guarded"]
TABLE = ("--action", "destructive", "--resource", "table:jobs")
CHOICE = ("--option", "delete it", "--option", "keep it")


def test_a_choice_opens_its_gate_only_for_the_selected_option(guarded):
    guarded.request("D-1", *TABLE, *CHOICE)
    guarded.approve("D-1", "--option", "keep it", "--once")
    check = ("gate", "check", *TABLE, "--consume")

    assert "delete it | keep it" in guarded.agent(*check, code=1).out
    assert 'selects "keep it"' in guarded.agent(*check, "--option", "delete it", code=1).out
    assert "uses it up" in guarded.agent(*check, "--option", "Keep it").out


def test_a_gate_that_a_hook_enforces_takes_no_option_of_the_askers(guarded):
    guarded.branch("x", {"src/a.py": "a = 2\n"})
    assert "a yes or a no" in guarded.request("D-1", "--merge-into", "main", *CHOICE, code=2).err
    guarded.request("D-1", "--merge-into", "main")
    guarded.edit(layout.decision("D-1"), options=["approve", "keep it"])
    guarded.commit()
    assert "would allow nothing" in guarded.approve("D-1", "--option", "keep it", code=1).err

    guarded.vote_by_hand("D-1", guarded.ana, option="keep it")
    guarded.commit()
    guarded.agent("verify")
    assert 'only "approve" opens' in guarded.refusal().err


def test_a_waiver_does_not_rest_on_another_option(guarded):
    guarded.mission()
    guarded.agent("milestone", "waive", "M-x/1", "--request", "--id", "D-1", "--as", AGENT)
    guarded.edit(layout.decision("D-1"), options=["waive it", "keep it"])
    guarded.commit()
    guarded.vote_by_hand("D-1", guarded.ana, option="keep it")
    guarded.commit()

    assert 'only "approve" opens' in guarded.agent("milestone", "waive", "M-x/1", code=1).err
