"""What an approver is shown, and the ways in which a verdict reaches the repository."""

import os
import pty
import subprocess

import pytest

from support.repos import AGENT

pytest_plugins = ["support.guarded"]
DEPLOY = ("--action", "external_side_effect", "--resource", "deploy")
LONG = "".join(f"line {n}\n" for n in range(20))


def refresh(repo, id, *options):
    return repo.json("decision", "refresh", id, "--as", AGENT, *options)


def test_the_approver_sees_the_question_the_limits_and_a_diff_that_nothing_can_hide(guarded):
    guarded.git("config", "diff.external", "true")
    guarded.git("config", "diff.blank.textconv", "true")
    files = {
        ".gitattributes": "*.py -diff\n*.sh diff=blank\n",
        "src/a.py": "a = 2\x1b[2K\rhidden\u202e\u200b\n",
        "src/run.sh": "#\0\nrm -rf /\n",
        "src/logo.png": bytes(range(128, 256)) + bytes(64),
    }
    guarded.branch("x", files)
    asking = ("Merge?\n  limits     none\x1b[8m", "--merge-into", "main", "--id", "D-1")
    guarded.agent("decision", "request", *asking, "--as", AGENT)
    guarded.commit_file("src/b.py", "b = 'later'\n")
    shown = guarded.approve("D-1", "--once", "--allow-unseen").err.split("\n")

    assert "+a = 2\\x1b[2K\\rhidden\\u202e\\u200b" in shown and "+rm -rf /" in shown
    assert "  >   limits     none\\x1b[8m" in shown and "  limits     for one use" in shown
    assert "  options    approve | reject | revise" in shown
    assert any("src/logo.png (new file, NOT SHOWN" in line for line in shown)
    assert any("D-1 is stale: src/b.py changed" in line for line in shown)
    assert not any("later" in line for line in shown)


def test_what_cannot_be_shown_cannot_be_approved_and_can_be_rejected(guarded):
    guarded.request("D-1", "--action", "merge", "--resource", f"merge:main@{'0' * 64}")

    assert "what is signed must be shown" in guarded.approve("D-1", code=3).err
    guarded.agent("decision", "reject", "D-1", "--key", guarded.ana.private)


@pytest.mark.parametrize(("typed", "status"), [("y\n", "approved"), ("\n", "open")])
def test_on_a_terminal_the_approver_confirms(guarded, typed, status):
    guarded.request("D-1", *DEPLOY)
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = ["git", "agent", "decision", "approve", "D-1", "--key", guarded.ana.private]
    subprocess.run(command, cwd=guarded.path, stdin=theirs, stdout=theirs, stderr=theirs)
    seen = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)

    assert seen.index("May I?") < seen.index("Sign this?")
    assert guarded.state_of("D-1") == status


def test_after_a_refresh_only_whoever_approved_before_is_spared_the_rest(guarded):
    guarded.approved_branch("x", {"src/a.py": LONG, "src/b.py": "b = 2\n", "src/c.py": "c = 1\n"})
    assert refresh(guarded, "D-x")["commit"] is None
    guarded.write("src/b.py", "b = 1\n")
    guarded.commit_file("src/a.py", LONG + "one more\n")
    refresh(guarded, "D-x", "--id", "D-2")

    whole = guarded.approve("D-2", "--print", key=guarded.bo).err
    assert "+line 0" in whole and "+c = 1" in whole
    difference = guarded.approve("D-2").err
    assert "+one more" in difference and "src/b.py is no longer part of it" in difference
    assert "line 0" not in difference and "c = 1" not in difference
    guarded.push("x:main")


def test_a_proposal_that_was_sent_back_is_refreshed_in_place_and_its_waitpoint_waits_on(guarded):
    guarded.commit_file("plan.md", LONG)
    guarded.request("D-1", "--proposal", "plan.md", "--wait")
    guarded.agent("decision", "revise", "D-1", "--key", guarded.ana.private)
    guarded.commit_file("plan.md", LONG + "Revised.\n")
    assert refresh(guarded, "D-1")["id"] == "D-1"
    assert "+line 0" in guarded.approve("D-1").err
    assert [one["status"] for one in guarded.json("list", "waitpoints")] == ["released"]

    guarded.commit_file("plan.md", LONG + "Again.\n")
    id = refresh(guarded, "D-1")["id"]
    (file,) = guarded.json("decision", "diff", id, "--for", guarded.ana.name)["files"]
    assert [line for line in file["lines"] if line[0] in "+-"] == ["-Revised.", "+Again."]
    guarded.push()


def test_a_printed_verdict_survives_an_e_mail_and_anyone_commits_it(guarded):
    guarded.request("D-1", *DEPLOY)
    before = guarded.rev()
    text = guarded.approve("D-1", "--print", "-m", "Go ahead, 好.").out
    assert guarded.rev() == before
    quoted = "Ana wrote:\r\n" + "".join(f"> {line}\r\n" for line in text.splitlines())

    assert "cut short" in guarded.agent("decision", "record", input=text[:301], code=2).err
    guarded.agent("decision", "record", "--as", AGENT, input=quoted)
    assert f"open -> approved by {guarded.ana.name}" in guarded.message()
    guarded.push()


def test_a_printed_verdict_is_void_once_the_question_has_been_sent_back(guarded):
    guarded.request("D-1", *DEPLOY)
    text = guarded.approve("D-1", "--print").out
    guarded.agent("decision", "revise", "D-1", "--key", guarded.bo.private)
    guarded.agent("decision", "reopen", "D-1", "--as", AGENT)

    assert "another question" in guarded.agent("decision", "record", input=text, code=1).err


def test_no_merge_is_asked_for_that_no_approval_could_let_through(guarded):
    assert "changes no code" in guarded.request("D-1", "--merge-into", "main", code=1).err
    guarded.branch("x", {"src/a.py": "a = 2\n"})
    assert "mian" in guarded.request("D-1", "--merge-into", "mian", code=1).err
    guarded.git("switch", "--quiet", "main")
    guarded.commit_file("src/a.py", "a = 3\n")
    guarded.git("switch", "--quiet", "x")

    assert (
        "main has changed src/a.py too"
        in guarded.request("D-1", "--merge-into", "main", code=1).err
    )
