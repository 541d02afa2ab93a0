"""Who gets to see a record, and which requests are turned away."""

import base64
import socket
import sys

import pytest

from git_agent.serve.access import SESSION_HEADER
from support.passkeys import SoftwarePasskey
from support.process import run_program
from support.repos import LEAD
from support.serving import answer_to, enrol, serving

PAGES = ("/", "/decisions/D-1", "/reviews/M-x/VC-001", "/team", "/missions/M-x", "/history")


def test_a_record_is_shown_only_after_the_link_or_a_passkey_that_is_still_listed(signed, ana):
    passkey = SoftwarePasskey()
    enrol(signed, LEAD, passkey, ana)
    signed.ask("D-1")
    with serving(signed) as visitor:
        pages = {visitor.read(path, 401) for path in (*PAGES, "/passkeys", visitor.link)}
        assert len(pages) == 1
        assert "Postgres" not in pages.pop()
        visitor.prepare("approve", "D-1", LEAD, code=401, seen="")
        visitor.post("/enter", {"key": "wrongé"}, 409)
        visitor.sign_in(SoftwarePasskey(), code=409)
        visitor.post("/sign-in", answer_to(visitor.post("/challenge"), passkey, flags=1), 409)

        answer = answer_to(visitor.post("/challenge"), passkey)
        visitor.post("/sign-in", answer | {"token": f"9{answer['token']}"}, 409)
        visitor.post("/sign-in", answer)
        assert "Use Postgres?" in visitor.read("/")
        visitor.post("/sign-in", answer, 409)

        removal = ("remove-approver", LEAD, "--passkey", passkey.line, "--sign-with", ana.private)
        signed.agent("policy", *removal)
        visitor.read("/", 401)
        visitor.open_the_link()
        assert "git agent approve D-1" in visitor.read("/decisions/D-1")
        visitor.read("/decisions/D-none", 404)


def test_signing_out_ends_that_session_on_the_server_and_no_other(signed, ana):
    passkey = SoftwarePasskey()
    enrol(signed, LEAD, passkey, ana)
    with serving(signed) as visitor:
        answer = answer_to(visitor.post("/challenge"), passkey)
        by_passkey = visitor.post("/sign-in", answer)["session"]
        visitor.open_the_link()
        for session in (visitor.client.headers[SESSION_HEADER], by_passkey):
            visitor.client.headers[SESSION_HEADER] = session
            visitor.read("/")
            visitor.post("/sign-out")
            visitor.read("/", 401)
            visitor.post("/comment", {"id": "D-1", "message": "Still here"}, 401)
        visitor.post("/sign-in", answer, 409)


def test_signing_in_signs_nothing_that_could_be_a_vote(signed):
    with serving(signed) as visitor:
        challenge = base64.b64decode(visitor.post("/challenge")["challenge"])
    assert challenge.startswith(b"SSHSIG\0\0\0\x11git-agent-sign-in")


@pytest.mark.parametrize("origin", ["http://localhost:7433", "https://agent.example.com"])
def test_other_hosts_other_sites_and_large_requests_are_turned_away(repo, origin):
    with serving(repo, origin) as visitor:
        client = visitor.client
        visitor.open_the_link()
        responses = {
            200: client.get("/"),
            400: client.post("/prepare", content=b"\xff{"),
            403: client.post("/prepare", json={}, headers={"Origin": "http://localhost:3000"}),
            411: client.post("/prepare", content=iter([b"{}"])),
            413: client.post("/prepare", json={"message": "x" * 70_000}),
            421: client.get("/", headers={"Host": "127.0.0.1:7433"}),
        }
        assert "lists no passkey" in visitor.prepare("approve", "D-1", LEAD, 409, seen="")["error"]

    assert [one.status_code for one in responses.values()] == list(responses)
    for response in responses.values():
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
    assert not client.cookies


def test_the_command_says_why_it_cannot_start(repo):
    assert "write https://HOST" in repo.agent("serve", "--origin", "http://a.example", code=2).text
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in repo.agent("serve", "--port", taken.getsockname()[1], code=3).text
    without = (
        "import sys; sys.modules['uvicorn'] = None; from git_agent.__main__ import main; main()"
    )
    refusal = run_program([sys.executable, "-c", without, "serve"], repo.path).expect(3)
    assert "pip install starlette uvicorn" in refusal.text
