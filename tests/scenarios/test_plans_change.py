"""Changing a plan under way, asking again after a revision, and leaving."""

import json

import pytest

from git_agent.records import layout
from support.repos import AGENT

pytest_plugins = ["support.guarded"]
MS, PAGE = "M-q/MS-001", layout.milestone_page("M-q", "MS-001")


@pytest.fixture
def planned(guarded):
    checks = [{"text": text, "command": "true"} for text in ("It runs", "It is fast")]
    steps = [{"title": title, "assertions": checks} for title in ("Load", "Move")]
    plan = json.dumps({"id": "M-q", "title": "Queue", "milestones": steps})
    guarded.agent("mission", "create", "--from", "-", input=plan)
    guarded.agent("mission", "activate", "M-q")
    guarded.push()
    return guarded


def test_an_approver_lowers_the_bar_in_one_commit_each(planned):
    for step in (
        ("contract", "remove", MS, "VC-002"),
        ("milestone", "waive", "M-q/MS-002"),
        ("milestone", "edit", MS, "--title", "Lowers nothing"),
        ("mission", "cancel", "M-q"),
    ):
        before = planned.rev("HEAD")
        planned.agent(*step, "--sign-with", planned.ana.private)
        assert planned.rev("HEAD~") == before
    planned.push()
    assert planned.read_json(layout.mission("M-q"))["status"] == "canceled"


def test_under_a_quorum_the_second_signature_takes_the_step(planned):
    planned.amend("quorum", "destructive", "2")
    planned.push()
    for key, status in ((planned.ana, "active"), (planned.bo, "canceled")):
        planned.agent("mission", "cancel", "M-q", "--sign-with", key.private)
        assert planned.read_json(layout.mission("M-q"))["status"] == status
    planned.push()


def test_a_squashed_pass_is_its_owners_and_can_be_reopened(planned):
    planned.branch("work", {"docs/a.md": "Work.\n"})
    planned.agent("milestone", "start", MS, "--as", AGENT)
    planned.agent("milestone", "pass", MS, "--as", AGENT)
    planned.git("switch", "--quiet", "main")
    planned.commit_file(PAGE, (planned.path / PAGE).read_text() + "\nMy own words.\n")
    planned.git("merge", "--squash", "work")
    planned.commit("feat: the title alone")
    planned.push()
    page = (planned.path / PAGE).read_text()
    assert "My own words." in page and "VC-001 (It runs): exit 0" in page
    assert [one["actor"] for one in planned.json("log", MS)[:2]] == [AGENT, AGENT]

    planned.agent("mission", "edit", "M-q", "--title", "The queue")
    planned.agent("milestone", "reopen", MS, "-m", "It loses jobs.")
    planned.git("switch", "--quiet", "work")
    planned.agent("milestone", "start", "M-q/MS-002", "--as", AGENT)
    planned.git("switch", "--quiet", "main")
    planned.git("merge", "work", code=1)
    planned.agent("resolve")
    planned.commit("Merge the stale branch")
    mission = planned.read_json(layout.mission("M-q"))
    assert [one["status"] for one in mission["milestones"]] == ["in_progress", "in_progress"]
    assert mission["title"] == "The queue"

    planned.agent("milestone", "pass", MS)
    planned.push()
    assert [one["to"] for one in planned.json("log", MS)[:3]] == ["passed", "in_progress", "passed"]


def test_a_reopened_question_is_about_the_revised_code(guarded):
    guarded.branch("x", {"src/a.py": "a = 2\n"})
    guarded.request("D-x", "--merge-into", "main")
    guarded.agent("decision", "revise", "D-x", "-m", "Make it 3.", "--key", guarded.ana.private)
    guarded.commit_file("src/a.py", "a = 3\n")
    guarded.agent("decision", "reopen", "D-x", "--as", AGENT)

    assert "+a = 3" in guarded.approve("D-x").err
    guarded.push("HEAD:main")


def test_the_sheet_of_a_release_shows_what_is_new_since_the_last(guarded):
    guarded.git("tag", "--annotate", "-m", "One", "v1")
    guarded.write("docs/logo.png", "\0\1\2\3")
    guarded.commit_file("docs/a.md", "News.\n", "docs: tell the news")
    code = guarded.rev("HEAD")
    guarded.git("tag", "anybodys")
    guarded.push("main")
    guarded.request("D-v2", "--release", "v2")

    sheet = guarded.approve("D-v2").err
    assert f"on the code of {code[:12]} (docs: tell the news)" in sheet
    assert "Since v1: 1 commit of code" in sheet and "+News." in sheet


def test_deinit_removes_hooks_and_settings_and_no_record(guarded):
    guarded.agent("hooks", "install")
    guarded.git("config", "agent.signingKey", guarded.ana.private)
    tip = guarded.rev("HEAD")

    assert "git rm -r" in guarded.agent("deinit").out
    guarded.agent("hooks", "status", code=1)
    assert "[agent]" not in (guarded.path / ".git/config").read_text()
    assert guarded.rev("HEAD") == tip and guarded.ana.private.exists()
    guarded.agent("deinit")
