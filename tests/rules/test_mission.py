"""The guards of missions and of their milestones."""

import pytest

from support import by_hand
from support.by_hand import broken_rules, edit_milestone
from support.edits import Edits
from support.memory import Branch
from support.prepared import prepared
from support.repos import AGENT

WORKS = {"text": "It works", "command": "test ! -f broken"}
PLAN = {
    "id": "M-x",
    "title": "Move the queue",
    "milestones": [
        {"title": "Schema", "assertions": [WORKS]},
        {"title": "Code", "assertions": [WORKS, "It reads well"], "depends_on": ["Schema"]},
        {"title": "Polish", "optional": True},
    ],
}


def three_milestones(repo):
    repo.plan(PLAN, activate=False)
    repo.git("tag", "draft")
    repo.agent("mission", "activate", "M-x")


def in_memory(activate):
    main = Branch.start()
    main.plan(PLAN, activate)
    return Edits(main)


@pytest.fixture
def active(tmp_path):
    return prepared(three_milestones, tmp_path)


@pytest.fixture
def draft(active):
    active.git("reset", "--hard", "draft")
    return active


def refused(repo, *command):
    return repo.agent(*command, code=1).rules


def waive(repo, id):
    asked = repo.json("milestone", "waive", id, "--request", "--as", AGENT)["id"]
    repo.agent("decision", "approve", asked)
    repo.agent("milestone", "waive", id)


def test_activating_needs_a_blocking_assertion_for_each_required_milestone(draft):
    draft.agent("contract", "edit", "M-x/MS-001", "VC-001", "--advisory")
    assert refused(draft, "mission", "activate", "M-x") == {"mission-assertions"}
    draft.edit(by_hand.mission(), status="active")
    assert broken_rules(draft) == {"mission-assertions"}
    by_hand.edit_assertion(draft, 1, blocking=True)
    assert broken_rules(draft) == set()


def test_blocking_needs_a_waitpoint_and_resuming_needs_it_gone(active):
    active.edit(by_hand.mission(), status="blocked")
    assert broken_rules(active) == {"mission-waitpoint"}
    active.git("reset", "--hard")
    steps = active.json("mission", "block", "M-x", "--as", AGENT)["steps"]
    assert [step["kind"] for step in steps] == ["mission", "decision", "waitpoint"]
    assert refused(active, "mission", "resume", "M-x") == {"mission-waitpoint"}
    assert refused(active, "milestone", "start", "M-x/MS-001") == {"milestone-start"}

    active.agent("decision", "reject", steps[1]["id"])
    assert refused(active, "mission", "resume", "M-x") == {"mission-waitpoint"}
    active.agent("waitpoint", "cancel", steps[2]["id"])
    edit_milestone(active, 1, status="in_progress")
    assert broken_rules(active) == {"milestone-start"}
    active.git("reset", "--hard")
    active.agent("mission", "resume", "M-x")


def test_canceling_a_blocked_mission_leaves_no_question_open(active):
    active.agent("mission", "block", "M-x")
    steps = active.json("mission", "cancel", "M-x")["steps"]
    canceled = {step["kind"] for step in steps if step["to"] == "canceled"}
    assert canceled == {"mission", "decision", "waitpoint"}


def test_a_refused_command_does_not_advise_restoring_a_file(active):
    active.agent("mission", "cancel", "M-x")
    refusal = active.json("milestone", "assign", "M-x/MS-001", code=1)["error"]
    assert [one["fix"] for one in refusal["findings"]] == ["git agent show M-x/MS-001"]


def test_completing_needs_every_milestone_all_evidence_and_no_waitpoint(active):
    def obstacles():
        findings = active.json("mission", "complete", "M-x", code=1)["error"]["findings"]
        assert {one["rule"] for one in findings} == {"mission-incomplete"}
        return [one["message"].partition(": ")[2] for one in findings]

    active.finish("M-x/MS-001")
    waive(active, "M-x/MS-002")
    assert obstacles() == ["MS-003 is planned"]
    active.agent("milestone", "waive", "M-x/MS-003")
    active.agent("contract", "add", "M-x", "It ships", "--command", "true")
    active.agent("contract", "add", "M-x/MS-001", "It is documented")
    active.ask("D-1", "--mission", "M-x")
    active.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1")
    assert obstacles() == [
        "WP-1 is pending",
        "in M-x/MS-001, VC-002 (It is documented) has no evidence",
        "in M-x, VC-001 (It ships) has no evidence",
    ]

    active.agent("decision", "approve", "D-1")
    active.agent("milestone", "attest", "M-x/MS-001", "-m", "I read it.")
    active.agent("milestone", "validate", "M-x")
    active.agent("mission", "complete", "M-x")
    assert active.json("verify")["ok"]


def test_a_finished_mission_freezes_its_milestones_contract_and_evidence(active):
    active.agent("milestone", "start", "M-x/MS-001")
    active.agent("mission", "cancel", "M-x")
    for command in (
        ["milestone", "fail", "M-x/MS-001"],
        ["milestone", "assign", "M-x/MS-002"],
        ["milestone", "waive", "M-x/MS-002", "--request"],
        ["milestone", "add", "M-x", "More"],
        ["milestone", "attest", "M-x/MS-002", "-m", "Fine."],
        ["contract", "add", "M-x", "More"],
    ):
        assert refused(active, *command) == {"record-frozen"}, command


def test_ending_a_mission_cancels_what_it_waited_for(active):
    active.agent("mission", "block", "M-x", "-m", "Which region?")
    active.agent("mission", "cancel", "M-x")
    assert [one["status"] for one in active.json("list", "waitpoints")] == ["canceled"]


@pytest.mark.parametrize("needs", [["MS-009"], ["MS-001"], ["MS-002"]])
def test_dependencies_exist_and_have_no_cycle(needs):
    draft = in_memory(activate=False)
    edit_milestone(draft, 1, depends_on=needs)
    assert draft.broken_rules() == {"milestone-dependencies"}


def test_a_milestone_of_a_draft_does_not_start(draft):
    assert refused(draft, "milestone", "start", "M-x/MS-001") == {"milestone-start"}


@pytest.mark.parametrize("settle", [waive, lambda repo, id: repo.finish(id)])
def test_starting_waits_until_each_dependency_is_passed_or_waived(active, settle):
    assert refused(active, "milestone", "start", "M-x/MS-002") == {"milestone-start"}
    settle(active, "M-x/MS-001")
    active.agent("milestone", "start", "M-x/MS-002")


def test_passing_needs_an_assertion(active):
    active.agent("milestone", "start", "M-x/MS-003")
    assert refused(active, "milestone", "pass", "M-x/MS-003") == {"milestone-evidence"}
    active.agent("contract", "add", "M-x/MS-003", "Fast", "--command", "false", "--advisory")
    active.agent("milestone", "pass", "M-x/MS-003")


def test_passing_by_hand_needs_the_latest_evidence_to_pass(active):
    def pass_by_hand():
        edit_milestone(active, 1, status="passed")
        broken = broken_rules(active)
        active.git("reset", "--hard")
        return broken

    active.agent("milestone", "start", "M-x/MS-001")
    assert pass_by_hand() == {"milestone-evidence"}
    active.agent("milestone", "validate", "M-x/MS-001")
    active.write("broken", "")
    active.agent("milestone", "validate", "M-x/MS-001", code=1)
    assert pass_by_hand() == {"milestone-evidence"}
    active.agent("milestone", "validate", "M-x/MS-001")
    assert pass_by_hand() == set()


def test_evidence_for_an_earlier_wording_does_not_count(draft):
    draft.agent("milestone", "validate", "M-x/MS-001")
    draft.agent("contract", "edit", "M-x/MS-001", "1", "--command", "false")
    draft.agent("mission", "activate", "M-x")
    draft.agent("milestone", "start", "M-x/MS-001")
    edit_milestone(draft, 1, status="passed")
    assert broken_rules(draft) == {"milestone-evidence"}


def test_a_reviewed_assertion_takes_someone_elses_word(active):
    active.agent("contract", "add", "M-x/MS-001", "It is safe", "--reviewed")
    active.agent("milestone", "start", "M-x/MS-001", "--as", AGENT)
    attest = ("milestone", "attest", "M-x/MS-001", "-m", "I looked.")
    assert refused(active, *attest, "--as", AGENT) == {"unreviewed"}
    assert refused(active, "milestone", "pass", "M-x/MS-001") == {"milestone-evidence"}
    active.agent(*attest)
    active.agent("milestone", "pass", "M-x/MS-001")


def test_evidence_that_a_milestone_passed_on_and_logged_commands_are_kept(active):
    active.finish("M-x/MS-001")
    active.edit(by_hand.evidence(1), results=[])
    assert broken_rules(active) == {"append-only"}
    active.git("reset", "--hard")
    active.write(".agent/missions/M-x/command-log.md", "# Nothing ran\n")
    assert broken_rules(active) == {"append-only"}


def test_waiving_needs_an_approval_for_that_very_milestone(active):
    assert refused(active, "milestone", "waive", "M-x/MS-001") == {"milestone-waiver"}
    active.agent("milestone", "waive", "M-x/MS-001", "--request", "--id", "D-w", "--as", AGENT)
    assert active.json("show", "D-w")["gate"]["resource_ref"] == "waive:M-x/MS-001"
    waiting = active.agent("milestone", "waive", "M-x/MS-001", code=1)
    assert "git agent approve D-w" in waiting.err
    active.agent("decision", "approve", "D-w")

    active.agent("milestone", "waive", "M-x/MS-002", "--decision", "D-w", code=1)
    edit_milestone(active, 2, status="waived")
    assert broken_rules(active) == {"milestone-waiver"}
    edit_milestone(active, 2, status="planned")
    edit_milestone(active, 1, status="waived")
    assert broken_rules(active) == set()


def test_a_milestone_cannot_be_made_optional_in_order_to_waive_it():
    active = in_memory(activate=True)
    by_hand.edit_section(active, 1, optional=True)
    edit_milestone(active, 1, status="waived")
    assert active.broken_rules() == {"contract-weakened"}
