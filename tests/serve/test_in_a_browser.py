"""The real command, in Chromium, with a passkey device that Chromium simulates."""

import json
import shlex
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from support.browser import PHONE, add_authenticator, fits_its_window
from support.process import HUNG_SECONDS
from support.repos import AGENT, LEAD
from support.reviews import HOSTILE, LINES, branch


@contextmanager
def running(repo, *arguments):
    command = [sys.executable, "-m", "git_agent", *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=repo.path, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def link_of(serve):
    return json.loads("".join(iter(serve.stdout.readline, "}\n")) + "}")["link"]


@contextmanager
def another_server():
    """Yield the address of a server on another port, and the text of each request that it gets."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<!doctype html><h1>Next door</h1>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://localhost:{server.server_port}", heard
        finally:
            server.shutdown()


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def test_from_making_a_passkey_to_a_submit_that_lands(gated, server, ana, tab, tmp_path):
    lead, port, hosts = server.clone(tmp_path / "lead"), free_port(), set()
    tab.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    tab.set_viewport_size(PHONE)
    add_authenticator(tab)
    with running(lead, "serve", "--port", port, "--json") as serve:
        tab.goto(link_of(serve))
        tab.get_by_role("link", name="Passkeys").press("Enter")
        tab.get_by_role("button", name="Make a passkey").press("Enter")
        _, _, *words = shlex.split(tab.locator(".guide .command code").inner_text())
        gated.agent(*(ana.private if word == "FILE" else word for word in words))
        gated.push()

        branch(gated)
        gated.commit_file("src/app.py", f"{LINES}{HOSTILE}{'W' * 300}\n")
        submit = ("submit", "--land", "-m", HOSTILE, "--timeout", HUNG_SECONDS, "--as", AGENT)
        with running(gated, *submit) as waiting:
            tab.get_by_role("link", name="Inbox").press("Enter")
            expect(tab.locator(".entry")).to_have_count(1)  # It arrives with no reload.

            tab.get_by_role("button", name="Sign out").press("Enter")
            tab.get_by_role("button", name="Sign in with a passkey").press("Enter")
            tab.locator(".entry a").press("Enter")
            tab.get_by_label("Reason").fill("Half a thou")
            tab.locator(".added button.line").first.click()
            tab.keyboard.type("Why here?")
            press(tab, "Tab", "Tab", "Enter")
            expect(tab.locator("#comments")).to_contain_text("src/app.py:21")
            expect(tab.get_by_label("Reason")).to_have_value("Half a thou")
            assert "Why here?" in waiting.communicate(timeout=HUNG_SECONDS)[0]

        with running(gated, *submit) as waiting:
            assert any("waiting for a person" in line for line in waiting.stdout)
            tab.reload()
            expect(tab.get_by_label("Reason")).to_have_value("Half a thou")
            assert fits_its_window(tab)
            assert tab.evaluate("[document.images.length, document.scripts.length]") == [0, 1]

            tab.get_by_role("button", name="Approve").press("Enter")
            expect(tab.locator("dialog")).to_contain_text(f"approve, as {LEAD}")
            press(tab, "Tab", "Enter")
            expect(tab.locator("#standing")).to_contain_text("approved")
            expect(tab.get_by_role("button", name="Revoke")).to_be_visible()
            assert waiting.wait(HUNG_SECONDS) == 0

        for page in ("", "team", "history", "history?q=big", "passkeys"):
            tab.goto(f"http://localhost:{port}/{page}")
            expect(tab.locator("nav [aria-current]")).to_be_visible()
            assert fits_its_window(tab)

    assert serve.returncode == 0
    assert hosts == {f"localhost:{port}"}
    assert "WWW" in server.git("show", "main:src/app.py").out
    server.agent("verify")


def test_another_port_learns_nothing_and_a_sign_out_empties_every_tab(signed, tab):
    signed.ask("D-1")
    port = free_port()
    page = f"http://localhost:{port}/decisions/D-1"
    with (
        running(signed, "serve", "--port", port, "--json") as serve,
        another_server() as (neighbour, heard),
    ):
        link = link_of(serve)
        tab.goto(link)
        expect(tab.locator(".entry")).to_contain_text("Use Postgres?")
        assert tab.url == f"http://localhost:{port}/"

        for path in ("/", "/decisions/D-1"):
            tab.evaluate("address => { location = address }", neighbour + path)
            tab.wait_for_url(neighbour + path)
        requests = "".join(heard)
        assert "GET /decisions/D-1" in requests
        assert "Cookie" not in requests
        assert f":{port}" not in requests
        assert tab.evaluate("[document.cookie, localStorage.length]") == ["", 0]

        other = tab.context.new_page()  # As a notification's link opens.
        other.goto(page)
        expect(other.locator("h1")).to_have_text("Use Postgres?")
        tab.goto(f"{page}?key=old")
        expect(tab.locator("h1")).to_have_text("Use Postgres?")

        tab.get_by_role("link", name="Team").click()
        expect(tab.locator("nav [aria-current]")).to_have_text("Team")
        tab.get_by_role("button", name="Sign out").click()
        for one in (tab, other):
            expect(one.locator("h1")).to_have_text("Sign in")
        tab.go_back()
        assert tab.url == page
        expect(tab.locator("h1")).to_have_text("Sign in")


def test_a_page_opens_at_its_anchor_and_where_the_reader_left_it(signed, tab):
    signed.ask("D-1")
    port = free_port()
    tab.set_viewport_size({"width": 320, "height": 200})
    with running(signed, "serve", "--port", port, "--json") as serve:
        tab.goto(link_of(serve).replace("/?", "/decisions/D-1?") + "#comment")
        expect(tab.locator("#comment")).to_be_in_viewport()
        tab.evaluate("scrollTo(0, 123)")
        tab.goto(f"http://localhost:{port}/team")
        for step in (tab.go_back, tab.reload):
            step()
            expect(tab.locator("h1")).to_have_text("Use Postgres?")
            assert tab.evaluate("scrollY") == 123
