"""Trailers against the files."""

import pytest

from support.by_hand import broken_rules
from support.prepared import prepared
from support.repos import AGENT, LEAD


def one_open_and_one_approved(repo):
    repo.ask("D-open")
    repo.ask("D-done")
    repo.agent("decision", "approve", "D-done")


@pytest.mark.parametrize(
    "trailer, rule",
    [
        (f"Agent-Decision: D-open open -> approved by {LEAD}", "false-trailer"),
        (f"    agent-decision: D-open open -> approved by {LEAD}", "false-trailer"),
        (f"Agent-Decision: D-open open -> revision_requested by {LEAD}", "false-trailer"),
        (f"Agent-Decision: D-done rejected -> approved by {LEAD}", "false-trailer"),
        ("Agent-Decision: D-done open -> approved by someone else", "false-trailer"),
        (f"Agent-Decision: D-none new -> open by {AGENT}", "false-trailer"),
        (f"Agent-Mission: D-open new -> draft by {AGENT}", "false-trailer"),
        ("Agent-Decision: D-done is approved", "malformed-trailer"),
        (f"Agent-Decision: D-done open -> approved by {LEAD}", None),
        (f"> Agent-Decision: D-open open -> approved by {LEAD}", None),
    ],
)
def test_a_trailer_may_repeat_a_step_but_not_invent_one(tmp_path, trailer, rule):
    repo = prepared(one_open_and_one_approved, tmp_path)
    assert broken_rules(repo, f"chore: talk\n\n{trailer}") == ({rule} if rule else set())
    assert len(repo.json("log")) == 3
