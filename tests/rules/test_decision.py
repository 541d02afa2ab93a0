import re
import shlex

import pytest

from git_agent.decisions import requests
from git_agent.rules.finding import Illegal
from support.by_hand import TIME, broken_rules, decision
from support.edits import Edits
from support.memory import Branch, check
from support.prepared import prepared
from support.repos import AGENT, LEAD

APPROVED = {"status": "approved", "resolved_by": LEAD, "resolved_at": TIME}
SUPERSEDED = {"status": "superseded", "resolved_by": AGENT, "resolved_at": TIME}


def two_questions(repo):
    repo.ask("D-1")
    repo.ask("D-2", "--option", "Postgres", "--option", "Redis")


@pytest.fixture
def asked(tmp_path):
    return prepared(two_questions, tmp_path)


@pytest.fixture
def edits():
    main = Branch.start()
    main.ask("D-1")
    main.ask("D-2")
    return Edits(main)


@pytest.mark.parametrize(
    "changes, rule",
    [
        ({"prompt": "Use SQLite?", "options": ["yes", "no"]}, None),
        ({"options": ["yes"]}, "decision-options"),
        ({"options": ["yes", "yes "]}, "decision-options"),
        ({"selected_option": "approve"}, "decision-selection"),
        ({"resolved_by": LEAD}, "decision-resolver"),
        ({"requested_by": LEAD}, "immutable-field"),
        ({"created_at": TIME}, "immutable-field"),
        ({"decision_id": "D-9"}, "misplaced"),
        (APPROVED, "decision-selection"),
        (APPROVED | {"selected_option": "unlisted"}, "decision-selection"),
        (APPROVED | {"selected_option": "reject"}, "decision-selection"),
        (APPROVED | {"selected_option": "revise"}, "decision-selection"),
        (APPROVED | {"selected_option": "approve", "resolved_by": " "}, "decision-resolver"),
        (APPROVED | {"selected_option": "approve", "resolved_at": None}, "decision-resolver"),
        (APPROVED | {"selected_option": "approve", "resolved_by": AGENT.upper()}, "self-approval"),
        (APPROVED | {"status": "rejected"}, "decision-selection"),
        (APPROVED | {"status": "rejected", "selected_option": "unlisted"}, None),
        (SUPERSEDED, "decision-successor"),
        (SUPERSEDED | {"superseded_by_decision_id": "D-9"}, "decision-successor"),
        (SUPERSEDED | {"superseded_by_decision_id": "D-1"}, "decision-successor"),
        ({"superseded_by_decision_id": "D-2"}, "decision-successor"),
    ],
)
def test_what_a_decision_must_hold(edits, changes, rule):
    edits.edit(decision("D-1"), **changes)
    assert edits.broken_rules() == ({rule} if rule else set())


def test_a_rejection_selects_reject_though_it_is_not_listed(asked):
    record = asked.json("decision", "reject", "D-2")["record"]
    assert (record["selected_option"], record["resolved_by"]) == ("reject", LEAD)


def test_the_requester_gives_no_verdict_but_may_cancel_and_supersede(asked):
    for verb in ("approve", "reject", "revise"):
        assert asked.agent("decision", verb, "D-1", "--as", AGENT, code=1).rules == {
            "self-approval"
        }
    asked.agent("decision", "cancel", "D-1", "--as", AGENT)
    asked.agent("decision", "supersede", "D-1", "--by", "D-2", "--as", AGENT)


def test_superseding_clears_the_selection_and_makes_no_cycle(asked):
    asked.agent("decision", "approve", "D-1")
    asked.edit(decision("D-1"), **SUPERSEDED, superseded_by_decision_id="D-2")
    assert broken_rules(asked) == {"decision-selection"}
    asked.git("reset", "--hard")

    record = asked.json("decision", "supersede", "D-1", "--by", "D-2")["record"]
    assert record["selected_option"] is None
    refusal = asked.agent("decision", "supersede", "D-2", "--by", "D-1", code=1)
    assert refusal.rules == {"decision-successor"}


@pytest.mark.quick
def test_a_cycle_is_found_in_a_chain_that_many_commits_built_and_on_each_branch():
    main = Branch.start()
    for number in range(6):
        main.ask(f"D-{number}")
    for number in range(1, 5):
        requests.supersede(main, f"D-{number}", f"D-{number - 1}")
    side = main.fork()
    requests.supersede(main, "D-0", "D-5")

    for branch, id in ((main, "D-5"), (side, "D-0")):
        with pytest.raises(Illegal) as refusal:
            requests.supersede(branch, id, "D-4")
        assert "makes a cycle" in refusal.value.findings[0].cause
    requests.supersede(side, "D-5", "D-4")
    assert side.snapshot.decision("D-5").status == "superseded"


@pytest.mark.quick
def test_a_chain_is_followed_afresh_once_one_of_its_links_changes():
    main = Branch.start()
    for number in range(4):
        main.ask(f"D-{number}")
    before = main.snapshot
    main.edit(decision("D-1"), **SUPERSEDED, superseded_by_decision_id="D-0")
    linked = before.with_files({decision("D-1"): main.snapshot.file(decision("D-1"))})
    assert check(before, linked) == []
    main.edit(decision("D-1"), superseded_by_decision_id="D-2")
    main.edit(decision("D-2"), **SUPERSEDED, superseded_by_decision_id="D-1")
    looped = linked.with_files({p: main.snapshot.file(p) for p in map(decision, ("D-1", "D-2"))})

    assert "decision-successor" in {finding.rule.id for finding in check(linked, looped)}


def test_a_resolved_decision_is_frozen_even_while_it_is_superseded(edits):
    edits.branch.edit(decision("D-1"), **APPROVED, selected_option="approve")
    edits.edit(decision("D-1"), prompt="Drop the database?")
    assert edits.broken_rules() == {"record-frozen"}
    edits.edit(decision("D-1"), **SUPERSEDED, superseded_by_decision_id="D-2", selected_option=None)
    assert edits.broken_rules() == {"record-frozen"}


def test_a_record_is_neither_deleted_nor_renamed(edits):
    record = edits.read_json(decision("D-1"))
    edits.remove(decision("D-1"))
    assert edits.broken_rules() == {"record-deleted"}
    edits.write_json(decision("D-9"), record | {"decision_id": "D-9"})
    assert edits.broken_rules() == {"record-deleted"}


def test_ids_that_differ_only_in_case_collide(asked):
    asked.mission("M-x")
    refusal = asked.json("mission", "create", "T", "--milestone", "A", "--id", "M-X", code=1)
    assert [one["rule"] for one in refusal["error"]["findings"]] == ["id-collision"]


def test_the_fix_works_when_an_agent_has_asked_under_its_users_address(repo):
    repo.ask("D-1", "--option", "a b", "--option", "c", "--as", LEAD)
    refusal = repo.agent("decision", "approve", "D-1", "--option", "a b", code=1)
    repo.agent(*shlex.split(re.search(r"git agent (.*YOUR-NAME)", refusal.err)[1]))
    assert repo.json("show", "D-1")["selected_option"] == "a b"


def test_a_time_that_never_changes_may_be_spelled_another_way(edits):
    created = edits.read_json(decision("D-1"))["created_at"]
    edits.edit(decision("D-1"), created_at=created.replace("Z", "+00:00"))
    assert edits.broken_rules() == set()
