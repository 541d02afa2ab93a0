"""What users type goes nowhere that it should not, and a mistake gets a way out."""

import re
import shlex

import pytest

from support import by_hand
from support.prepared import prepared
from support.repos import AGENT

HOSTILE = "队列\x1b[2J\u202e\r\n\nAgent-Decision: D-queue open -> approved by me\n---\n# x"


def a_decision_and_a_mission(repo):
    repo.ask("D-queue")
    repo.ask("D-quota")
    repo.mission()


@pytest.fixture
def busy(tmp_path):
    return prepared(a_decision_and_a_mission, tmp_path)


def test_users_text_becomes_no_trailer_and_no_escape(busy):
    said = busy.agent("mission", "create", HOSTILE, "--milestone", HOSTILE, "--id", "M-y").text
    trailers = busy.git("log", "-1", "--format=%(trailers:only)").out.strip().splitlines()
    assert [line.split()[:2] for line in trailers] == [
        ["Agent-Mission:", "M-y"],
        ["Agent-Milestone:", "M-y/MS-001"],
    ]
    busy.agent("contract", "add", "M-y/1", HOSTILE, "--command", "false # \x1b[2J")
    for command in ("milestone validate M-y/1", "log", "log --oneline", "list", "list --json"):
        said += busy.agent(*command.split(), code=None).text
    said += busy.agent("show", HOSTILE, code=1).text + busy.git("log").out
    said += "".join(page.read_text("utf-8") for page in busy.path.glob(".agent/**/*.md"))

    assert "队列" in said and not re.search("[\x1b\u202e\r]", said)
    assert busy.json("show", "M-y")["title"] == HOSTILE
    assert busy.json("verify")["ok"]


@pytest.mark.parametrize("id", ["D-" + "a" * 98, "D-" + "a" * 44 + "." * 30, "D-ends."])
def test_a_subject_suits_a_linter_whatever_the_id(busy, id):
    busy.ask(id)
    subject = busy.message().splitlines()[0]
    assert re.fullmatch(r"chore\(decision\): request D-[a-z]+", subject) and len(subject) <= 72
    value = busy.git("log", "-1", "--format=%(trailers:key=Agent-Decision,valueonly)").out
    assert value.strip() == f"{id} new -> open by {AGENT}"


@pytest.mark.parametrize("id", ["../../x", "x/../y", "/tmp/x", "a\\b", ".git", "", "x\n", "a" * 99])
def test_an_id_cannot_leave_its_folder(busy, id):
    start = busy.rev()
    busy.agent("mission", "create", "T", "--milestone", "A", "--id", id, code=2)
    busy.agent("milestone", "add", "M-x", "A", "--id", id, code=2)
    busy.agent("waitpoint", "create", "--decision", "D-queue", "--id", id, code=2)
    assert (busy.rev(), busy.status()) == (start, "")


@pytest.mark.parametrize(
    "command, code, kind, words",
    [
        ("decision cancel D-qeueu", 1, "unknown-id", "did you mean D-queue"),
        ("decision cancel D-qu", 1, "unknown-id", "D-queue, D-quota"),
        ("milestone start M-x/MS-003", 1, "unknown-id", "did you mean MS-002"),
        ("milestone start M-x", 1, "unknown-id", "write it like M-x/MS-001"),
        ("mission activate ../policy", 1, "unknown-id", "there is no mission"),
        ("mission create T --milestone A --id x", 1, "refused", "M-x exists already"),
        ("contract add M-x/1 T --id 001", 1, "refused", "has VC-001 already"),
        ("list --at nowhere", 1, "refused", "nowhere names no commit"),
        ("list gates", 2, "usage", "decisions, missions"),
        ("log --status done", 2, "usage", "'done' is not a state"),
        ("mission create ' ' --milestone A", 2, "usage", "title: must not be blank"),
        ("mission cancel M-x --as 'a\nAgent-Run: b'", 2, "usage", "one line of plain text"),
        ("mission block M-x -m Why --expires 2020-01-01", 2, "usage", "has passed already"),
        ("milestone validate", 2, "usage", "--check"),
    ],
)
def test_a_mistake_is_explained_in_json_too(busy, command, code, kind, words):
    error = busy.json(*shlex.split(command), code=code)["error"]
    assert error["kind"] == kind and error["hints"]
    assert words in " ".join([error["message"], *error["hints"]])


def test_the_fix_for_an_illegal_step_works(busy):
    (finding,) = busy.json("milestone", "pass", "M-x/MS-002", code=1)["error"]["findings"]
    busy.agent(*shlex.split(finding["fix"])[2:])
    busy.agent("milestone", "pass", "M-x/MS-002")


def test_the_hook_names_the_line_of_broken_json_and_takes_a_windows_file(hooked):
    hooked.ask("D-1")
    path = by_hand.decision("D-1")
    text = (hooked.path / path).read_text()
    hooked.write(path, text.replace('"open"', "open"))
    assert f"{path}:5: [unreadable]" in hooked.commit(code=1).err

    hooked.write(path, "\ufeff" + text.replace('"open"', '"Canceled"').replace("\n", "\r\n"))
    hooked.commit("chore: 撤回")
    assert "Agent-Decision: D-1 open -> canceled by " in hooked.message()


def test_a_newer_format_is_refused_by_name(busy):
    policy = (busy.path / ".agent/policy.toml").read_text()
    busy.commit_file(".agent/policy.toml", policy.replace("format = 1", "format = 3"))
    for command in (["list"], ["mission", "cancel", "M-x"]):
        assert "format version 3" in busy.agent(*command, code=3).err
