"""The lead's five minutes: `inbox -i`, `inbox --watch` and `status --since`."""

import json
import queue
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.process import HUNG_SECONDS
from support.repos import AGENT
from support.terminal import converse

MENU = "[q] quit?"


def ask(bot, id, *words):
    bot.agent("ask", *words, "--id", id, "--no-wait", "--as", AGENT)


@pytest.fixture
def lead(gated, server, ana, tmp_path):
    clone = server.clone(tmp_path / "lead")
    clone.git("config", "agent.signingKey", ana.private)
    gated.git("switch", "--quiet", "--create", "topic")
    return clone


def test_one_key_settles_each_question(gated, lead):
    gated.commit_file("src/new.py", "retries = 3\n")
    ask(gated, "D-1", "Merge?", "--merge-into", "main")
    for number in range(2, 6):
        ask(gated, f"D-{number}", f"Question {number}?")
    assert "terminal" in lead.agent("inbox", "-i", code=2).err

    replies = [
        *((MENU, "c"), ("Your comment", "Why three?"), (MENU, "a")),
        *((MENU, "r"), ("Why (", "too soon")),
        *((MENU, "v"), ("must change", "say more")),
        *((MENU, "w"), ("your answer", "8080")),
        (MENU, "s"),
    ]
    pager = {"GIT_PAGER": "sed s/^/paged:/"}
    screen = converse(lead, ["inbox", "-i", "--fetch"], *replies, env=pager).expect(0).out
    assert "paged:+retries = 3" in screen and "You answered 4 of 5" in screen
    assert [item["id"] for item in lead.json("inbox")] == ["D-5"]

    assert [one["decision_id"] for one in lead.json("status")["sent_back"]] == ["D-3"]
    news = lead.json("status", "--since", "yesterday")
    states = ["approved", "rejected", "revision_requested", "answered"]
    assert [one["state"] for one in news["decided"][-4:]] == states
    assert {one["id"] for one in news["stuck"]} == {"D-3", "D-5"}
    assert lead.json("status", "--since", "now")["decided"] == []


def test_an_option_is_picked_by_its_number(gated, lead):
    ask(gated, "D-1", "Which store?", "--option", "Postgres", "--option", "Redis")
    options = "[1] Postgres, [2] Redis"
    replies = [(MENU, "a"), (options, "3"), (MENU, "a"), (options, ""), (MENU, "a"), (options, "2")]
    screen = converse(lead, ["inbox", "-i", "--fetch"], *replies).expect(0).out
    assert screen.count("give a number from 1 to 2") == 1 and "You answered 1 of 1" in screen
    assert "Sign this?" not in screen
    assert lead.json("show", "D-1")["selected_option"] == "Redis"


@pytest.mark.parametrize("doubt", ["unseen", "stale", "lifts a no"])
def test_a_doubtful_approval_is_signed_only_once_it_is_confirmed(gated, lead, doubt):
    gated.commit_file("src/new.py", b"\x89PNG\0\xff\xfe" if doubt == "unseen" else "retries = 3\n")
    if doubt == "lifts a no":
        ask(gated, "D-0", "Merge?", "--merge-into", "main")
        lead.agent("reject", "D-0", "-m", "too soon")
        gated.agent("sync")
    ask(gated, "D-1", "Merge now?", "--merge-into", "main")
    if doubt == "stale":
        gated.commit_file("src/new.py", "retries = 4\n")
        gated.push("topic")
    *earlier, last = ["Sign this?", *["Also approve what is NOT SHOWN?"] * (doubt == "unseen")]
    up_to_the_last = [(MENU, "a"), *((question, "y") for question in earlier)]

    def walk(*replies):
        command, env = ["inbox", "-i", "--fetch"], {"GIT_PAGER": "cat"}
        return converse(lead, command, *up_to_the_last, *replies, env=env).expect(0).out

    assert "nothing was signed" in walk((last, "n"), (MENU, "q"))
    assert [item["id"] for item in lead.json("inbox")] == ["D-1"]
    assert "You answered 1 of 1" in walk((last, "y"))
    assert lead.json("show", "D-1")["status"] == "approved"


def test_a_review_is_attested_on_its_branch(repo):
    assertions = [{"text": "It looks right", "reviewed": True}]
    repo.plan({"id": "M-x", "title": "X", "milestones": [{"title": "A", "assertions": assertions}]})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.agent("milestone", "start", "M-x/MS-001", "--as", AGENT)
    repo.commit_file("page.html", "<p>hello\n")
    repo.git("switch", "--quiet", "main")
    replies = (MENU, "a"), ("did you see", "the greeting")
    screen = converse(repo, ["inbox", "-i"], *replies, env={"GIT_PAGER": "cat"}).expect(0).out
    assert "+<p>hello" in screen
    assert "the greeting" in repo.agent("show", "M-x/MS-001", "--at", "topic").out


def test_a_regression_is_not_hidden(repo):
    repo.commit_file("done", "")
    repo.mission(command="test -f done")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.finish("M-x/MS-001")
    repo.git("rm", "--quiet", "done")
    repo.commit()
    repo.agent("milestone", "validate", "M-x/MS-001", code=1)
    assert "regressed" in repo.agent("status").out
    (failed,) = repo.json("log", "-n", "1")[0]["failed_checks"]
    assert failed.startswith("VC-001 ") and failed.endswith("(exit 1)")
    assert failed in repo.agent("log", "--oneline").out

    repo.git("switch", "--quiet", "main")
    news = repo.json("status", "--since", "yesterday")
    assert [(one["id"], one["place"]) for one in news["passed"]] == [("M-x/MS-001", "topic")]
    assert [one["place"] for one in news["regressed"]] == ["topic"]


@pytest.fixture
def receiver():
    """A server on loopback that fails its first request, and queues the others."""
    posts, codes = queue.Queue(), [500]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            code = codes.pop() if codes else 200
            self.send_response(code)
            self.end_headers()
            if code == 200:
                posts.put((self.path, f"{body['title']}\n{body['message']}"))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{http.server_port}", posts
        http.shutdown()


@contextmanager
def watching(repo, log, command=("inbox", "--watch", "--interval", "0.3")):
    words = [sys.executable, "-m", "git_agent", *command]
    with log.open("a") as output:
        process = subprocess.Popen(words, cwd=repo.path, stdout=output, stderr=output)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def test_each_question_is_sent_once_and_pings_nobody(repo, receiver, tmp_path):
    (url, posts), log = receiver, tmp_path / "log"
    repo.write("../outside.cfg", f"[agent]\nnotify = {url}/included\n")
    repo.commit_file("team.cfg", f"[agent]\nnotify = {url}/tracked\n[include]\npath=../outside.cfg")
    repo.git("config", "include.path", "../team.cfg")
    repo.git("config", "agent.notify", f"{url}/private")
    repo.ask("D-1", prompt="<!channel> @everyone [click](https://example.invalid) *now*")
    with watching(repo, log):
        path, text = posts.get(timeout=HUNG_SECONDS)
        repo.ask("D-2")
        assert "D-2" in posts.get(timeout=HUNG_SECONDS)[1]
    assert (path, "D-1" in text, "everyone" in text) == ("/private", True, True)
    assert not set("<>@[]*") & set(text) and "://" not in text

    repo.ask("D-3")
    with watching(repo, log):
        sent = [posts.get(timeout=HUNG_SECONDS)]
        # The first run may have been killed between sending D-2 and noting that.
        sent += [posts.get(timeout=HUNG_SECONDS)] if "D-2" in sent[0][1] else []
    assert "D-3" in sent[-1][1] and posts.empty()
    printed = log.read_text()
    assert (printed.count("@everyone"), printed.count("is ignored")) == (1, 4)
    assert "still trying" in printed and "private" not in printed + repo.agent("deinit").out


def test_the_server_sends_a_link_that_lets_nobody_in(repo, receiver, tmp_path):
    url, posts = receiver
    repo.git("config", "agent.notify", url)
    repo.ask("D-1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with watching(repo, tmp_path / "log", ("serve", "--port", str(port))):
        _, text = posts.get(timeout=HUNG_SECONDS)
    assert text.endswith(f"\nhttp://localhost:{port}/decisions/D-1")
