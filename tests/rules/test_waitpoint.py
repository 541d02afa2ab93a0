import pytest

from support.by_hand import TIME, broken_rules, decision, waitpoint
from support.edits import Edits
from support.memory import Branch
from support.prepared import prepared
from support.repos import AGENT, LEAD

RELEASED = {"status": "released", "released_by": LEAD, "released_at": TIME, "evidence_refs": ["x"]}


def one_waitpoint(repo):
    repo.ask("D-1")
    repo.ask("D-other")
    repo.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1", "--as", AGENT)


@pytest.fixture
def waiting(tmp_path):
    return prepared(one_waitpoint, tmp_path)


@pytest.mark.parametrize(
    "verbs, states",
    [
        ("approve", "released"),
        ("reject", "blocked"),
        ("cancel", "canceled"),
        ("revise reopen approve", "blocked pending released"),
    ],
)
def test_a_waitpoint_moves_in_the_same_commit_as_its_decision(waiting, verbs, states):
    for verb, state in zip(verbs.split(), states.split(), strict=True):
        steps = waiting.json("decision", verb, "D-1")["steps"]
        assert [(step["id"], step["to"]) for step in steps[1:]] == [("WP-1", state)]


def test_a_decision_resolved_by_hand_must_bring_its_waitpoint(waiting):
    waiting.approve_by_hand("D-1")
    assert broken_rules(waiting) == {"waitpoint-decision"}
    waiting.edit(waitpoint("WP-1"), **RELEASED)
    assert broken_rules(waiting) == set()


@pytest.mark.parametrize(
    "changes, rule",
    [
        ({"decision_id": None}, "waitpoint-decision"),
        ({"decision_id": "D-other"}, "waitpoint-decision"),
        ({"status": "blocked"}, "waitpoint-decision"),
        (RELEASED, "waitpoint-release"),
        ({"status": "expired"}, "waitpoint-expiry"),
        ({"expires_at": TIME}, "immutable-field"),
    ],
)
def test_what_a_waitpoint_must_hold(changes, rule):
    edits = Edits(Branch.start())
    edits.branch.ask("D-1", waitpoint="WP-1")
    edits.branch.ask("D-other")
    edits.edit(waitpoint("WP-1"), **changes)
    assert edits.broken_rules() == {rule}


def test_an_approval_that_comes_too_late_releases_nothing(waiting):
    lapsed = {"waitpoint_id": "WP-2", "expires_at": "2020-01-01T00:00:00Z"}
    waiting.write_json(waitpoint("WP-2"), waiting.read_json(waitpoint("WP-1")) | lapsed)
    waiting.commit()
    waiting.approve_by_hand("D-1")
    for id in ("WP-1", "WP-2"):
        waiting.edit(waitpoint(id), **RELEASED)
    assert broken_rules(waiting) == {"waitpoint-release"}

    waiting.git("reset", "--hard")
    waiting.agent("decision", "approve", "D-1")
    assert [waiting.state_of(id) for id in ("WP-1", "WP-2")] == ["released", "expired"]


def test_a_waitpoint_does_not_expire_early(waiting):
    waiting.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-2", "--expires", "1h")
    assert waiting.agent("waitpoint", "expire", "WP-2", code=1).rules == {"waitpoint-expiry"}
    assert waiting.json("waitpoint", "expire")["commit"] is None


@pytest.mark.parametrize("verdict", ["reject", "revise"])
def test_the_one_who_asked_cannot_lift_a_block(waiting, verdict):
    waiting.agent("decision", verdict, "D-1")
    refusal = waiting.agent("waitpoint", "cancel", "WP-1", "--as", AGENT, code=1)
    assert refusal.rules == {"waitpoint-cancel"}
    gate = waiting.read_json(decision("D-other"))["gate"]
    waiting.edit(waitpoint("WP-1"), status="pending", decision_id="D-other", gate=gate)
    assert broken_rules(waiting) == {"waitpoint-cancel"}
    waiting.git("reset", "--hard")
    waiting.agent("waitpoint", "cancel", "WP-1")


def test_withdrawing_the_question_leaves_the_block(waiting):
    waiting.agent("decision", "revise", "D-1")
    waiting.agent("decision", "cancel", "D-1", "--as", AGENT)
    assert waiting.state_of("WP-1") == "blocked"


def test_a_waitpoint_passes_to_a_successor_with_the_same_gate(waiting):
    gate = ("--action", "architecture", "--resource", "queue-D-1")
    waiting.agent("decision", "request", "And now?", *gate, "--id", "D-2", "--as", AGENT)
    waiting.agent("decision", "supersede", "D-1", "--by", "D-2")
    waiting.agent("decision", "approve", "D-2")
    assert waiting.state_of("WP-1") == "released"
