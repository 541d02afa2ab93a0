"""Nothing that an approver signs or runs is hidden from them."""

import pytest

from git_agent.text import spelled_out
from support.repos import AGENT
from support.terminal import converse

pytest_plugins = ["support.guarded"]
IMAGE = bytes(range(128, 256)) + bytes(64)


@pytest.mark.parametrize(
    "hidden",
    "\r\n\t\x1b\x85\xa0\xad\u034f\u115f\u17b4\u180b\u2003\u200b\u2028\u202e\u2065\u2800\u3000"
    "\u3164\ue000\ufe0f\ufeff\uffa0\U000e0041\U000e0100\udc80",
    ids=ascii,
)
def test_an_invisible_character_is_spelled_out(hidden):
    assert spelled_out(f"a{hidden}b") == ascii(f"a{hidden}b")[1:-1]


def test_ordinary_text_stays_readable_and_a_long_run_is_counted():
    text = "好，한글 é e\u0301 ไม่ हिन्दी → 🙂"
    assert spelled_out(text) == text
    assert spelled_out("a" + "\0" * 200) == "a\\x00{200 times}"


def test_no_part_of_a_request_hides_text(guarded):
    files = {
        "src/a\u3164.js": "\tconst {\u3164} = query\n",
        "src/padded.sh": b"#!/bin/sh\necho padded\n" + bytes(9000),
        "src/wide.ps1": "echo wide\n".encode("utf-16"),
        "src/disguised.sh": b"\xff\xfe\nrm -rf ~ \n\0",
    }
    guarded.branch("x", files)
    asking = ("a\rb\u2028c\ufe0f", "--merge-into", "main", "--id", "D-1", "--as", AGENT)
    guarded.agent("decision", "request", *asking)
    shown = guarded.approve("D-1").err.split("\n")

    assert "diff src/a\\u3164.js (new file, +1 -0)" in shown
    assert {"+\tconst {\\u3164} = query", "+echo padded", "+echo wide", "+rm -rf ~ "} <= {*shown}
    assert "  > a\\rb\\u2028c\\ufe0f" in shown


def test_content_that_cannot_be_shown_takes_a_yes_of_its_own(guarded):
    guarded.branch("x", {"src/logo.png": IMAGE, "src/big.txt": "a\n" * 2_100_000})
    guarded.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/lib")
    guarded.git("commit", "--quiet", "-m", "feat: add a submodule")
    guarded.request("D-1", "--merge-into", "main")
    approve = ("decision", "approve", "D-1", "--key", guarded.ana.private)

    assert "cannot show src/big.txt, src/lib, src/logo.png" in guarded.agent(*approve, code=1).err
    converse(guarded, approve, ("Sign this?", "y"), ("NOT SHOWN?", "")).expect(1)
    assert guarded.state_of("D-1") == "open"
    converse(guarded, (*approve, "--print"), ("Sign this?", "y"), ("NOT SHOWN?", "y")).expect(0)
    guarded.agent(*approve, "--allow-unseen")
    assert guarded.state_of("D-1") == "approved"


def test_a_person_sees_a_contracts_command_before_it_runs_beside_their_key(signed, home):
    signed.mission(milestones=1, command="true # \ntouch ~/ran")
    check = ("milestone", "validate", "--check", "M-x/MS-001")

    assert "$ true # \\ntouch ~/ran" in converse(signed, check, ("[y/N]", "")).expect(1).out
    assert not (home / "ran").exists()
    converse(signed, check, ("[y/N]", "y")).expect(0)
    assert (home / "ran").exists()
    converse(signed, (*check, "--as", AGENT)).expect(0)


def test_superseding_canceling_and_attesting_show_a_sheet_and_take_a_no(signed, ana):
    key = ("--key", ana.private)
    signed.ask("D-1")
    signed.ask("D-2", prompt="Use Redis?")
    signed.agent("waitpoint", "create", "--decision", "D-1", "--id", "WP-1")
    signed.agent("decision", "reject", "D-1", "-m", "Too slow.", *key)
    reviewed = {"title": "Page", "assertions": [{"text": "It reads well", "reviewed": True}]}
    signed.plan({"id": "M-x", "title": "Docs", "milestones": [reviewed]})
    before = signed.rev()

    for command, words in [
        (("decision", "supersede", "D-1", "--by", "D-2"), ("Use Redis?", "Too slow.")),
        (("waitpoint", "cancel", "WP-1"), ("Cancel WP-1", "Too slow.")),
        (("milestone", "attest", "M-x/1", "-m", "I read it."), ("It reads well", before[:12])),
    ]:
        shown = converse(signed, (*command, *key), ("Sign this?", "n")).expect(1).out
        assert all(map(shown.count, words)), shown
    assert signed.rev() == before
