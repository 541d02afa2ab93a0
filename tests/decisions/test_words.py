"""Answers in words, comments and search, between an agent's clone and a lead's."""

import json
import unicodedata
from pathlib import Path

import jsonschema
import pytest

from git_agent.views.search.text_match import excerpt, fold
from support.repos import AGENT
from support.tools import call_tool, tools

DROP = ("Drop the table?", "--action", "destructive", "--resource", "db")
SCHEMA = Path(__file__).parents[2] / "schemas/decision.schema.json"


def ask(bot, *words, code=0):
    return bot.json("ask", *words, "--no-wait", "--as", AGENT, code=code)


@pytest.fixture
def lead(gated, server, ana, tmp_path):
    clone = server.clone(tmp_path / "lead")
    clone.git("config", "agent.signingKey", ana.private)
    gated.git("switch", "--quiet", "--create", "topic")
    return clone


def test_an_answer_is_delivered_and_recorded(gated, lead):
    id = ask(gated, "Which port?")["id"]
    assert "8443, über TLS" in lead.agent("decision", "answer", id, "8443, über TLS").err
    (hit,) = lead.json("search", "UBER", "port")
    assert (hit["id"], hit["state"], hit["place"]) == (id, "answered", "agent-board")

    assert f"{id} open -> answered" in lead.agent("log", id).out

    got = gated.json("wait", id, "--fetch")
    assert (got["outcome"], got["answer"], got["ok"]) == ("answered", "8443, über TLS", True)
    assert ask(gated, "Which port?")["answer"] == got["answer"]
    jsonschema.validate(gated.json("show", id), json.loads(SCHEMA.read_text()))
    assert "8443" in gated.json("resume")["answers"][0]["text"]
    assert f"{id}  answered" in gated.agent("list", "decisions").out
    assert lead.json("inbox") == []
    gated.push("HEAD:main")
    assert "decision_answer" not in tools()


def test_an_answer_opens_no_gate_and_lifts_no_no(gated, lead):
    lead.agent("reject", ask(gated, *DROP)["id"], "-m", "keep it")
    id = ask(gated, "Really?", *DROP[1:])["id"]
    vote = lead.json("decision", "answer", id, "yes, approve")["vote"]
    assert not vote["statement"].get("lifts")
    assert gated.json("wait", id, "--fetch", code=1)["answer"] == "yes, approve"
    gated.agent("gate", "check", *DROP[1:], code=1)


def test_an_id_of_the_inbox_works_on_any_branch_and_its_no_follows_the_words(gated, lead):
    yes, no = ask(gated, "Which port?")["id"], ask(gated, *DROP)["id"]
    assert [item["id"] for item in lead.json("inbox", "--fetch")] == [yes, no]
    lead.agent("decision", "approve", yes)
    lead.agent("decision", "reject", no, "-m", "keep it")
    assert lead.json("inbox") == []
    gated.git("switch", "--quiet", "--create", "other", "main")
    assert f"rejected {no} (keep it)" in ask(gated, "drop  the TABLE?")["notices"][0]


def test_with_no_approver_an_answer_is_a_commit_and_a_cancellation_is_none(repo):
    repo.ask("D-1"), repo.ask("D-2")
    repo.agent("decision", "answer", "D-1", "Use SQLite", "--as", AGENT, code=1)
    repo.agent("decision", "answer", "D-1", " ", code=2)
    assert "open -> answered" in repo.agent("decision", "answer", "D-1", "Use SQLite").out
    repo.agent("decision", "cancel", "D-2", "-m", "Use SQLite")
    outcomes = [repo.json("wait", id, code=1)["outcome"] for id in ("D-1", "D-2")]
    assert outcomes == ["answered", "canceled"]
    log = repo.agent("log").out
    assert "D-1 open -> answered" in log and "D-2 open -> canceled" in log
    repo.agent("verify")


def test_a_comment_reaches_the_waiting_agent_once(gated, lead):
    gated.commit_file("src/new.py", "retries = 3\n")
    id = ask(gated, "Merge?", "--merge-into", "main")["id"]
    lead.agent("decision", "comment", id, "Why?", "--on", "src/old.py:1", code=1)
    lead.agent("decision", "comment", id, "为什么重试三次\x1b[2J", "--on", "src/new.py:1")
    wait = ("wait", id, "--fetch", "--timeout", "0")
    got = gated.json(*wait, code=3)
    assert (got["outcome"], [one["line"] for one in got["comments"]]) == ("commented", [1])
    call_tool(gated, "decision_comment", id=id, text="The broker drops two")
    assert gated.json(*wait, code=3)["outcome"] == "timeout"

    for text in (lead.agent("inbox", "--fetch"), lead.agent("show", id), gated.agent("resume")):
        assert text.out.count("unsigned comment by") == 2
        assert "on src/new.py:1" in text.out and "\x1b" not in text.out
    assert "为什么重试三次" in lead.agent("search", "重试").out
    assert "broker drops" in str(call_tool(gated, "search", text="BROKER"))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "typed", "found"),
    [
        ("Le Café est fermé", "CAFE", "Café"),
        (unicodedata.normalize("NFD", "un café"), "café", unicodedata.normalize("NFD", "café")),
        ("Die Straße nach Łódź", "lodz", "Łódź"),
        ("Die Straße", "STRASSE", "Straße"),
        ("İstanbul", "istanbul", "İstanbul"),
        ("使用ＰＧ数据库吗", "pg数据", "ＰＧ数据"),
        (unicodedata.normalize("NFD", "한국어"), "국", unicodedata.normalize("NFD", "국")),
        ("x" * 200 + " ΟΔΌΣ", "οδος", "ΟΔΌΣ"),
        ("がっこう", "かっこう", None),
    ],
)
def test_a_word_is_found_and_marked_in_any_script(text, typed, found):
    line, spans = excerpt(text, [fold(typed)])
    assert (fold(typed) in fold(text)) == bool(found)
    assert [line[start:end] for start, end in spans] == [found] * bool(found)


def test_search_finds_the_note_that_closed_a_milestone_or_a_mission(repo):
    repo.mission()
    repo.agent("milestone", "start", "M-x/MS-001")
    repo.agent("milestone", "pass", "M-x/MS-001", "-m", "kept the <zebra> index: it is fast")
    repo.agent("mission", "cancel", "M-x", "-m", "no zebra is wanted")
    notes = {hit["id"]: hit["matches"][0]["text"] for hit in repo.json("search", "zebra")}
    assert notes == {
        "M-x/MS-001": "kept the <zebra> index: it is fast",
        "M-x": "no zebra is wanted",
    }
