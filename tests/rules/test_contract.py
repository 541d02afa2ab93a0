import shlex

import pytest

from support import by_hand
from support.by_hand import broken_rules, edit_assertion, edit_milestone, edit_section
from support.edits import Edits
from support.memory import Branch
from support.prepared import prepared
from support.repos import AGENT

WORKS = {"text": "It works", "command": "make  test"}
PLAN = {
    "id": "M-x",
    "title": "T",
    "assertions": [WORKS],
    "milestones": [
        {"title": "Schema", "assertions": [WORKS]},
        {"title": "Code", "assertions": [{"text": "Safe", "reviewed": True}], "depends_on": [1]},
    ],
}


def two_milestones(repo):
    repo.plan(PLAN)


def in_memory(activate):
    main = Branch.start()
    main.plan(PLAN, activate)
    return Edits(main)


@pytest.fixture
def active(tmp_path):
    return prepared(two_milestones, tmp_path)


def drop_first_milestone(repo):
    edit_milestone(repo, 2, depends_on=[])
    for path in (by_hand.mission(), by_hand.contract()):
        repo.edit(path, milestones=repo.read_json(path)["milestones"][1:])


WEAKENINGS = {
    "remove": lambda repo: edit_section(repo, 1, assertions=[]),
    "remove the mission's own": lambda repo: repo.edit(by_hand.contract(), assertions=[]),
    "unblock": lambda repo: edit_assertion(repo, 1, blocking=False),
    "reword": lambda repo: edit_assertion(repo, 1, text="-It 'mostly'  works"),
    "change and unblock": lambda repo: edit_assertion(repo, 1, command="true", blocking=False),
    "drop the command": lambda repo: edit_assertion(repo, 1, command=None),
    "stop reviewing": lambda repo: edit_assertion(repo, 2, reviewed=False),
    "make optional": lambda repo: edit_section(repo, 1, optional=True),
    "drop a dependency": lambda repo: edit_milestone(repo, 2, depends_on=[]),
    "drop a milestone": drop_first_milestone,
}


@pytest.mark.parametrize("weaken", WEAKENINGS.values(), ids=WEAKENINGS)
def test_lowering_the_bar_needs_the_approval_that_the_fix_asks_for(active, weaken):
    weaken(active)
    findings = by_hand.findings(active)
    assert {finding.rule.id for finding in findings} == {"contract-weakened"}

    (fix,) = {finding.fix for finding in findings}
    asked = active.json(*shlex.split(fix)[2:], "--as", AGENT)
    assert asked["record"]["type"] == "risk"
    (fix,) = {finding.fix for finding in by_hand.findings(active)}
    assert fix.endswith(f"git agent approve {asked['id']}")
    active.agent("decision", "approve", asked["id"])
    assert broken_rules(active) == set()


@pytest.mark.parametrize("weaken", WEAKENINGS.values(), ids=WEAKENINGS)
def test_a_draft_may_be_weakened_freely(weaken):
    draft = in_memory(activate=False)
    weaken(draft)
    assert draft.broken_rules() == set()


def test_raising_the_bar_needs_nobody(active):
    added = active.json("contract", "add", "M-x/MS-001", "It is fast", "--advisory")
    assert added["assertion_id"] == "VC-002"
    active.agent("contract", "edit", "M-x/MS-001", "VC-002", "--blocking", "--reviewed")
    active.agent("milestone", "add", "M-x", "Docs", "--optional")
    active.agent("milestone", "edit", "M-x/MS-003", "--required", "--depends-on", "MS-001")
    active.agent("milestone", "edit", "M-x/MS-003", "--depends-on", "2")
    assert active.json("show", "M-x/MS-003")["depends_on"] == ["MS-001", "MS-002"]


def test_an_approval_covers_one_exact_change_once(active):
    edit = ("contract", "edit", "M-x/MS-001", "VC-001")
    active.agent(*edit, "--advisory", "--request", "--id", "D-1", "--as", AGENT)
    active.agent("decision", "approve", "D-1")

    assert active.agent(*edit, "--command", "true", code=1).rules == {"contract-weakened"}
    active.agent(*edit, "--advisory")
    active.agent(*edit, "--blocking")
    assert "D-1 has been used already" in active.agent(*edit, "--advisory", code=1).err


def test_a_printed_fix_keeps_the_spaces_inside_its_arguments(active):
    refusal = active.agent("contract", "edit", "M-x", "1", "--command", "echo 'a  b'", code=1)
    fix = next(line for line in refusal.err.splitlines() if "fix:" in line)
    assert shlex.split(fix)[-2:] == ["echo 'a  b'", "--request"]


def test_the_contract_cannot_be_repointed_or_deleted():
    milestone, mission, deleted = (in_memory(activate=True) for _ in range(3))
    edit_milestone(milestone, 1, validation_contract_ref="easy.json")
    assert milestone.broken_rules() == {"contract-location"}
    mission.edit(by_hand.mission(), validation_contract_ref="easy.json")
    assert mission.broken_rules() == {"contract-location"}
    deleted.remove(by_hand.contract())
    assert "record-deleted" in deleted.broken_rules()


def test_assertions_under_a_mistyped_milestone_are_refused(active):
    sections = active.read_json(by_hand.contract())["milestones"]
    mistyped = sections[0] | {"milestone_id": "MS-01"}
    path = active.edit(by_hand.contract(), milestones=[*sections, mistyped])
    (finding,) = by_hand.findings(active)
    assert finding.rule.id == "misplaced"
    assert '"MS-01"' in path.read_text().splitlines()[finding.line - 1]
