import json

import pytest

from git_agent.importer import agent_folder
from git_agent.importer.contracts import is_command
from git_agent.records.import_manifest import UNKNOWN_TIME
from support import foreign
from support.foreign import PLAN, decision


def read(files):
    return agent_folder.read(foreign.source(files), foreign.empty_project())


def converted(files):
    return {one.record.id: one for one in read(files).conversions}


def mission(**files):
    names = {"plan": "mission-plan.md", "contract": "validation-contract.json"}
    names |= {"record": "mission.json", "page": "milestones/MS-001.md"}
    return converted({f"missions/M-1/{names[key]}": value for key, value in files.items()})["M-1"]


def test_a_decision_keeps_what_fits_and_names_what_does_not():
    conversion = converted(foreign.agent_folder())["D-1"]
    record = conversion.record

    assert (record.options, record.selected_option) == (["a: Now", "b: Later"], "a: Now")
    assert (record.status, record.resolved_by, record.mission_id) == ("approved", "cy", "M-1")
    assert conversion.notes == ["does not fit the schema: relations"]


def test_an_approval_that_names_nobody_and_nothing_says_unknown():
    bare = decision(resolved_by=None, resolved_at="soon", selected_option=None)
    record = converted({"decisions/D-1.json": bare})["D-1"].record
    assert (record.resolved_by, record.selected_option) == ("unknown", "unknown")
    assert record.resolved_at == UNKNOWN_TIME


@pytest.mark.parametrize(
    "changes",
    [{"status": status} for status in ("approved-ish", "not approved", "active", None, True)]
    + [{"selected_option": "reject"}],
)
def test_a_doubtful_approval_is_open_and_reported(changes):
    conversion = converted({"decisions/D-1.json": decision(**changes)})["D-1"]
    assert (conversion.record.status, conversion.record.resolved_by) == ("open", None)
    assert any("so it is open" in note for note in conversion.notes)


def test_a_bom_crlf_and_other_spellings_change_nothing():
    loose = {"decisionId" if k == "decision_id" else k.upper(): v for k, v in decision().items()}
    loose |= {"STATUS": " Approved ", "CREATED_AT": "2026-02-01 09:00 UTC"}
    saved = "\ufeff" + json.dumps(loose, indent=1).replace("\n", "\r\n")
    clean, messy = (converted({"decisions/D-1.json": one})["D-1"] for one in (decision(), saved))
    assert messy.record == clean.record.evolve(created_at="2026-02-01T09:00:00.000Z")


def test_a_reference_may_use_the_name_of_the_file():
    old = decision("D-0", status="superseded", superseded_by_decision_id="D-1-rollout")
    records = converted(foreign.agent_folder() | {"decisions/D-0.json": old})
    assert records["D-0"].record.superseded_by_decision_id == "D-1"


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("open", ("pending", "D-1")),
        ("rejected", ("blocked", "D-1")),
        ("approved", ("pending", None)),
    ],
)
def test_a_blocked_waitpoint_stays_blocked_only_by_a_verdict(verdict, expected):
    files = {
        "decisions/D-1.json": decision(status=verdict),
        "waitpoints/WP-1.json": {"status": "blocked", "decision_id": "D-1"},
    }
    record = converted(files)["WP-1"].record
    assert (record.status, record.decision_id) == expected


def test_rows_of_an_index_are_reported_and_become_no_records():
    assert read(foreign.agent_folder()).missing == {"decisions/index.json": ["D-gone"]}
    assert "D-gone" not in converted(foreign.agent_folder())


def test_a_mission_is_pieced_together_from_its_pages():
    conversion = converted(foreign.agent_folder())["M-1"]
    record, contract = conversion.record, conversion.contract

    assert (record.title, record.status) == ("Add a cache", "active")
    assert [(one.status, one.depends_on) for one in record.milestones] == [
        ("passed", []),
        ("in_progress", ["MS-001"]),
        ("planned", ["MS-002"]),
    ]
    assert [one.optional for one in contract.milestones] == [False, False, True]
    assert [one.wording for one in contract.section("MS-002").assertions] == [
        ("Built", "test -f README.md"),
        ("Fast (Check: latency review.)", None),
    ]
    assert [one.id for one in contract.assertions] == ["VC-G"]


def test_a_milestone_passes_only_on_a_clear_word():
    for said, state in {
        "WAIVED-OPTIONAL（agreed）": "waived",
        "pass": "passed",
        "FAIL": "failed",
        "PASS / FAIL": "planned",
        "SPEC_DONE": "planned",
        "not done": "planned",
        "Done when the tests are green": "planned",
    }.items():
        record = mission(page=f"# MS-001\n\n## Status\n\n- State: {said}\n").record
        assert (said, record.milestones[0].status) == (said, state)
    assert (
        mission(plan=PLAN, page="# MS-001\n\nState: FAIL").record.milestones[0].status == "failed"
    )


def test_every_shape_of_contract_gives_the_same_assertions():
    items = [{"id": "VC-1", "assertion": "Works", "command": "npm test", "blocking": False}]
    shapes = (
        {"milestone_id": "MS-001", "assertions": items},
        {"milestones": [{"milestone_id": "MS-001", "assertions": items}]},
        {"milestones": {"MS-001": {"assertions": items}}},
        {"Milestones": {"ms-001": items}},
    )
    first, *others = (mission(contract=shape).contract for shape in shapes)
    assert others == [first] * 3
    assert [(one.command, one.blocking) for one in first.milestones[0].assertions] == [
        ("npm test", False)
    ]


def test_prose_is_not_taken_for_a_command():
    commands = ("pytest", "./check.sh", "CI=1 run", "lint --all", "grep -q 'the end' a", "a && b")
    prose = ("test coverage review", "make sure it builds", "运行 npm test", "input/output audit")
    assert [text for text in commands + prose if is_command(text)] == list(commands)


def test_a_cycle_of_dependencies_is_broken_and_reported():
    steps = [{"title": "A", "depends_on": ["MS-002"]}, {"title": "B", "depends_on": ["MS-001"]}]
    conversion = mission(record={"status": "active", "milestones": steps})
    assert [one.depends_on for one in conversion.record.milestones] == [[], ["MS-001"]]
    assert "cycle" in conversion.notes[-1]


def test_a_mission_does_not_come_in_without_its_contract():
    reading = read(foreign.agent_folder() | {"missions/M-1/validation-contract.json": "{\n,"})
    assert "M-1" not in {one.record.id for one in reading.conversions}
    assert "validation-contract.json:2" in reading.reasons["missions/M-1/mission-plan.md"]


def test_a_value_of_any_type_in_any_field_stops_nothing():
    files = foreign.agent_folder() | {
        "missions/M-1/mission.json": {"status": "active", "milestones": [], "title": "T"},
        "conversations/C-1/conversation.json": {"topic": "T", "relations": {}},
    }
    for path, content in files.items():
        for key in [*content, "events", "from"] if isinstance(content, dict) else ():
            for odd in (7, "", "\ud800", [[], None, {"id": []}], {"a": {}}):
                reading = read({path: content | {key: odd}})
                assert reading.conversions or reading.reasons


def test_each_value_that_a_schema_forces_is_reported():
    files = {path: {"status": "open"} for path in ("decisions/D-1.json", "runs/R-1.json")}
    files["handoffs/H-1.json"] = {}
    conversions = read(files).conversions
    notes = " ".join(note for one in conversions for note in one.notes)
    for field in ("type", "action", "kind", "mode"):
        assert f"its {field} is unknown" in notes
    assert "fewer than two options" in notes
