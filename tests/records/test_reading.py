"""Records and plans as people save and mistype them."""

import io
import json

import pytest

from git_agent.errors import Refused
from git_agent.missions.planning import read_plan
from git_agent.records.blob_cache import parse_file
from git_agent.records.codec import NewerFormat, Unreadable
from support.samples import DECISION, DECISION_PATH, PLAN, PLAN_TOML, as_file


def read(text):
    return parse_file(DECISION_PATH, text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize(
    "old, new",
    [
        ('{\n  "schema', '\ufeff{\n  "schema'),
        ("\n", "\r\n"),
        ('"status": "open"', '"Status": " OPEN"'),
        ("external_side_effect", "External side-effect"),
        ("2026-03-01T09:30:00.000Z", "2026-03-01 09:30 UTC"),
        ("2026-03-01T09:30:00.000Z", "2026/03/01 17:30:00+0800"),
    ],
)
def test_another_spelling_reads_as_the_same_record(old, new):
    assert old in as_file(DECISION)
    assert read(as_file(DECISION).replace(old, new)) == read(as_file(DECISION))


@pytest.mark.parametrize(
    "old, new, cause, on_line",
    [
        ('"open",', '"open"', "Expecting ',' delimiter", '"requested_by"'),
        ('"queue"', '"queue",', "a comma after the last item", '"queue",'),
        ('  "type"', '  // why\n  "type"', "cannot hold a comment", "// why"),
        ('  "type"', '<<<<<<< HEAD\n  "type"', "a merge conflict", "<<<<<<<"),
        ('"open"', '"done"', "status: Input should be 'open'", '"done"'),
        ('"prompt"', '"promt"', "unknown key promt", '"promt"'),
        ('"open",', '"open",\n  "status": "approved",', "appears twice", '"approved"'),
        ('"D-1"', '"D-../1"', "'D-../1' is not an id", "D-../1"),
        ('"queue"', '"\\ud800"', "gate.resource_ref", "ud800"),
        ("00.000Z", "00", "names no time zone", '"created_at"'),
        ("2026-03-01T09:30:00.000Z", "01/03/2026", "is not a time such as", '"created_at"'),
    ],
)
def test_a_slip_is_named_with_its_line(old, new, cause, on_line):
    text = as_file(DECISION).replace(old, new, 1)
    with pytest.raises(Unreadable) as raised:
        read(text)
    assert cause in raised.value.cause
    assert on_line in text.splitlines()[raised.value.line - 1]


def test_another_encoding_is_named():
    with pytest.raises(Unreadable, match="save it as UTF-8"):
        read(as_file(DECISION).encode("gbk"))


def test_a_newer_format_is_refused_before_its_fields_are():
    with pytest.raises(NewerFormat, match="format version 2"):
        read(json.dumps({"schema_version": 2, "unheard_of": 1}))


def plan_in(name, text):
    return read_plan(name, io.BytesIO(text.encode()))


def test_a_plan_reads_alike_from_json_and_toml():
    toml = "\ufeff" + PLAN_TOML.replace("\n", "\r\n")
    assert plan_in("PLAN.TOML", toml) == plan_in("plan.json", as_file(PLAN))


@pytest.mark.parametrize("name", ["Schema", " schema", 1, "1", "db", "MS-db", ["ms-DB"]])
def test_a_dependency_is_a_title_a_position_or_an_id(name):
    milestones = [{"title": "Schema", "id": "db"}, {"title": "Code", "depends_on": name}]
    plan = plan_in("plan.json", as_file({"title": "T", "milestones": milestones}))
    assert plan.dependencies(plan.by_id["MS-002"]) == ["MS-db"]


@pytest.mark.parametrize(
    "milestone, complaint",
    [
        ({"depends_on": ["Tests"]}, r"json:8: .*'Tests' could be MS-001 or MS-002"),
        ({"depends_on": ["Tsets"]}, r"json:8: .*'Tsets' is not a milestone of this plan"),
        ({"id": "001"}, "two milestones have the same id"),
        ({"assertions": [{"text": "T", "command": "a\0b"}]}, "json:11: .*NUL"),
        ({"assertions": [{"text": "T", "command": "a", "reviewed": True}]}, "json:8: .*not both"),
    ],
)
def test_a_plan_that_is_unclear_is_refused(milestone, complaint):
    plan = {"title": "T", "milestones": ["Tests", "Tests", {"title": "Ship", **milestone}]}
    with pytest.raises(Refused, match=complaint):
        plan_in("plan.json", as_file(plan))
