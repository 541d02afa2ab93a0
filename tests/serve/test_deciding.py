"""Each act of a page, signed by a passkey in software and judged by a real push hook."""

import pytest

from support.board import board_of
from support.keys import openssh_accepts
from support.passkeys import SoftwarePasskey
from support.repos import AGENT, LEAD
from support.reviews import LINES, branch
from support.serving import answer_to, enrol, serving, words_of

PASSKEY = SoftwarePasskey()
ASK = ("ask", "--no-wait", "--as", AGENT)


@pytest.fixture
def agent(gated, server, ana):
    enrol(gated, LEAD, PASSKEY, ana)
    gated.push()
    return gated


@pytest.fixture
def lead(agent, server, tmp_path, ana):
    """Ana at her browser. Her clone also has her SSH key, which the server must never use."""
    clone = server.clone(tmp_path / "lead")
    clone.git("config", "agent.signingKey", ana.private)
    with serving(clone) as visitor:
        visitor.open_the_link()
        visitor.fetch = lambda: clone.git("fetch", "--quiet")
        yield visitor


def ask_to_merge(agent, id="D-m"):
    agent.agent(*ASK, "Merge\u200b <i>it</i>?", "--merge-into", "main", "--id", id, code=None)


def test_an_approval_opens_the_gate_and_only_a_passkey_makes_one(agent, lead, server, tmp_path):
    branch(agent)
    agent.write("src/logo.png", bytes(range(9)) * 9)
    agent.commit_file("src/app.py", LINES.replace("line 9", "line\u202e nine"))
    ask_to_merge(agent)
    lead.fetch()

    page = lead.read("/decisions/D-m")
    for shown in (r"Merge\u200b <i>it</i>?", r"9+line\u202e nine", "Not shown: src/logo.png"):
        assert shown in page
    sheet = lead.prepare("approve", "D-m", LEAD, expires="1d", once=True, message="Good.")
    assert "for one use" in words_of(sheet["html"])
    assert "passkey is not" in lead.cast(sheet, SoftwarePasskey(), 409, allows_unseen=True)
    lead.post("/cast", answer_to(sheet, PASSKEY, flags=1) | {"allows_unseen": True}, 409)
    assert "tick the box" in lead.cast(sheet, PASSKEY, 409)
    assert board_of(server).votes("D-m") == []

    assert "D-m is approved" in lead.cast(sheet, PASSKEY, allows_unseen=True)
    (vote,) = board_of(server).votes("D-m")
    assert vote.statement.once and vote.statement.expires_at
    assert openssh_accepts(PASSKEY.line, vote.statement.canonical(), vote.signature, tmp_path)
    assert "Nothing waits" in lead.read("/")
    agent.agent("sync", "--as", AGENT)
    agent.push("HEAD:main")
    agent.agent("verify")


def test_a_request_that_changes_after_it_was_shown_is_refused_with_the_difference(agent, lead):
    branch(agent)
    agent.commit_file("src/app.py", f"{LINES}harmless\n")
    ask_to_merge(agent)
    lead.fetch()
    seen, sheet = lead.seen("/decisions/D-m"), lead.prepare("approve", "D-m", LEAD)

    agent.git("reset", "--quiet", "--hard", "HEAD~")
    agent.commit_file("src/app.py", f"{LINES}harmful\n")
    ask_to_merge(agent)

    refusals = [lead.cast(sheet, PASSKEY, 409)]
    refusals.append(words_of(lead.prepare("approve", "D-m", LEAD, 409, seen=seen)["html"]))
    for refusal in refusals:
        assert "-+harmless" in refusal
        assert "++harmful" in refusal


def test_a_revision_a_rejection_a_choice_and_a_revocation_reach_the_agent(agent, lead):
    gate = ("--action", "destructive", "--resource")
    agent.agent(*ASK, "Drop it?", *gate, "db", "--id", "D-1", code=None)
    agent.agent(*ASK, "Rename it?", *gate, "api", "--id", "D-2", code=None)
    options = ("--option", "sqs", "--option", "redis")
    agent.agent(*ASK, "Which?", *gate, "queue", *options, "--id", "D-3", code=None)
    lead.fetch()

    lead.cast(lead.prepare("reject", "D-1", LEAD, message="We need it."), PASSKEY)
    lead.cast(lead.prepare("revise", "D-2", LEAD, message="To what?"), PASSKEY)
    assert "say which option" in lead.prepare("approve", "D-3", LEAD, 400)["error"]
    lead.cast(lead.prepare("approve", "D-3", LEAD, option=1), PASSKEY)
    agent.git("fetch", "--quiet")
    assert [agent.state_of(id) for id in ("D-1", "D-2")] == ["rejected", "revision_requested"]
    agent.agent("gate", "check", *gate, "queue", "--option", "redis")

    lead.cast(lead.prepare("revoke", "D-3", LEAD, message="Too dear."), PASSKEY)
    assert (
        "revoked" in agent.agent("gate", "check", *gate, "queue", "--option", "redis", code=1).text
    )
    assert "Drop it? rejected" in lead.read("/history?state=rejected")
    agent.agent(*ASK, "Drop it after all?", *gate, "db", "--id", "D-4", code=None)
    lead.fetch()
    assert "rejected D-1 (We need it.)" in lead.read("/decisions/D-4")


def test_a_comment_on_a_line_and_an_answer_in_words_are_delivered_and_found(agent, lead):
    branch(agent)
    agent.commit_file("src/app.py", f"{LINES}retry()\n")
    ask_to_merge(agent)
    agent.agent(*ASK, "Which port?", "--id", "D-port", code=None)
    lead.fetch()

    lead.post("/comment", {"id": "D-m", "message": "How <b>often</b>?", "on": "src/app.py:21"})
    lead.post("/comment", {"id": "D-m", "message": "And here?", "on": "gone.py:1"}, 409)
    assert "src/app.py:21How <b>often</b>?" in lead.read("/decisions/D-m")
    lead.cast(lead.prepare("answer", "D-port", LEAD, message="Take 8443, the zebra's."), PASSKEY)

    assert "Take 8443" in agent.agent("wait", "D-port", "--fetch", code=None).text
    assert "<mark>zebra</mark>" in lead.client.get("/history?q=ZEBRA").text
    assert "Nothing matches" in lead.read("/history?q=zebra&state=open")


def test_a_review_lands_on_the_agents_branch_and_a_stop_holds_the_mission(agent, lead):
    review = {"text": "It reads well", "reviewed": True}
    agent.plan(
        {"id": "M-x", "title": "Docs", "milestones": [{"title": "A", "assertions": [review]}]}
    )
    agent.push()
    branch(agent)
    agent.agent("milestone", "start", "M-x/MS-001", "--as", AGENT)
    agent.commit_file("guide.md", "Plain words.\n")
    agent.push("--set-upstream", "topic")
    lead.fetch()
    assert f"{AGENT} on origin/topic" in lead.read("/team")
    assert "+Plain words." in lead.read("/reviews/M-x/MS-001/VC-001")

    lead.cast(lead.prepare("attest", "M-x/MS-001/VC-001", LEAD, message="Read it."), PASSKEY)
    agent.git("pull", "--quiet", "--ff-only")
    agent.agent("milestone", "pass", "M-x/MS-001", "--as", AGENT)

    assert "to lift it" in lead.cast(lead.prepare("stop", "M-x", LEAD, message="Wait."), PASSKEY)
    assert "stopped" in lead.read("/missions/M-x")
    assert "attestation: Read it." in lead.read("/history?q=read")
    assert "Wait." in agent.push("HEAD:main", code=1).text
