"""`redact`, and the refusal to commit a secret in the first place."""

import pytest

from git_agent.records import layout
from support.repos import AGENT

pytest_plugins = ["support.guarded"]

# The detector knows no form for it, so it gets into the records as a real leak would.
SECRET = "plum*" + "tree_42"
TOKEN = "ghp_" + "a1" * 18


def files_with(repo, text):
    files = (file for file in (repo.path / ".agent").rglob("*") if file.is_file())
    return [file.name for file in files if text in file.read_text()]


def redact(repo, *options, secret=SECRET, code=0):
    return repo.agent("redact", *options, input=f"{secret}\r\n", code=code)


def test_a_secret_is_refused_by_its_field_before_anyone_signs(guarded):
    start = guarded.rev()
    asking = ("decision", "request", f"Use {TOKEN}?", "--action", "release", "--resource", "x")
    refusal = guarded.agent(*asking, code=1).text
    assert "`prompt` of .agent/decisions/" in refusal and TOKEN not in refusal
    assert guarded.rev() == start

    guarded.ask("D-1")
    refusal = guarded.approve("D-1", "-m", TOKEN, code=1).text
    assert "`rationale`" in refusal and TOKEN not in refusal and "Postgres" not in refusal
    refusal = guarded.agent("decision", "cancel", "D-1", "--as", f"agent:{TOKEN}", code=1).text
    assert "looks like a secret" in refusal and TOKEN not in refusal


def test_a_secret_that_is_stored_already_stops_no_work_and_the_detector_redacts_it(guarded):
    guarded.ask("D-1")
    guarded.edit(layout.decision("D-1"), prompt=f"Use {TOKEN}?")
    guarded.commit()
    guarded.approve("D-1")
    assert TOKEN not in guarded.message()

    redact(guarded, "--sign-with", guarded.ana.private, secret="")
    assert files_with(guarded, TOKEN) == []
    assert guarded.json("show", "D-1")["prompt"] == "Use [redacted]?"


def test_one_signed_commit_redacts_frozen_records_and_every_check_accepts_it(guarded):
    guarded.mission(command=f"true '{SECRET}'", milestones=1)
    guarded.agent("run", "start", "M-x", "--id", "R-1", "--as", AGENT)
    guarded.agent("run", "exec", "R-1", "--verbatim", "--as", AGENT, "--", "true", SECRET)
    guarded.finish("M-x/1")
    guarded.agent("mission", "complete", "M-x", "-m", SECRET, "--as", AGENT)
    guarded.ask("D-yes", prompt=f"Log in with {SECRET}?")
    guarded.approve("D-yes")
    refused = ("--action", "architecture", "--resource", "queue-D-no")
    guarded.allow("D-overruled", *refused)
    guarded.ask("D-no", prompt=f"Keep {SECRET}?")
    guarded.agent("decision", "reject", "D-no", "--key", guarded.bo.private)
    guarded.push("main")
    assert "needs an approver's signature" in redact(guarded, code=1).err

    start = guarded.rev()
    result = redact(guarded, "--sign-with", guarded.ana.private)
    assert "plum" not in result.text + guarded.message() and files_with(guarded, "plum") == []
    assert "Keep [redacted]?" in result.text and "rotate it" in result.text
    assert guarded.rev("HEAD~") == start and guarded.json("verify")["ok"]
    guarded.agent("hooks", "install")
    guarded.git("reset", "--quiet", "--soft", start)
    guarded.commit("chore: the same, through the commit hook")
    guarded.push("main")

    gate = ("gate", "check", "--action", "architecture", "--resource", "queue-D-yes")
    assert "redacted" in guarded.agent(*gate, code=1).text
    assert "bo@example.com rejected D-no" in guarded.agent("gate", "check", *refused, code=1).text


@pytest.mark.parametrize("forgery", ["no vote", "another cut", "a vote that claims to be redacted"])
def test_a_redaction_excuses_only_what_was_signed(guarded, forgery):
    guarded.ask("D-1", prompt=f"Keep {SECRET} for good?")
    guarded.agent("decision", "reject", "D-1", "--key", guarded.bo.private)
    guarded.push("main")
    id = guarded.agent("redact", "--sign-with", guarded.ana.private, "--json", input=SECRET).json[
        "id"
    ]
    if forgery == "no vote":
        next((guarded.path / layout.verdicts(id)).glob("approve-*")).unlink()
    elif forgery == "another cut":
        guarded.edit(layout.decision("D-1"), prompt="Keep [redacted]?")
    else:
        vote = guarded.read_json(next((guarded.path / layout.verdicts("D-1")).iterdir()))
        vote["statement"] |= {"verdict": "revoke"}
        name = f"revoke-{vote['statement']['redacted_from'][:12]}.json"
        guarded.write_json(f"{layout.verdicts('D-1')}/{name}", vote)
    guarded.commit("chore: redact", "--amend", "--no-verify")
    assert "D-1" in guarded.refusal().text


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_a_branch_that_holds_the_old_text_still_lands(guarded, join):
    guarded.mission()
    guarded.agent("run", "start", "M-x", "--id", "R-1", "--as", AGENT)
    guarded.agent("run", "exec", "R-1", "--verbatim", "--as", AGENT, "--", "true", SECRET)
    guarded.git("switch", "--quiet", "--create", "topic")
    guarded.agent("run", "exec", "R-1", "--as", AGENT, "--", "false", code=1)
    guarded.git("switch", "--quiet", "main")
    redact(guarded, "--sign-with", guarded.ana.private)
    guarded.push("main")

    guarded.git("switch", "--quiet", "topic")
    if guarded.git(join, "main", code=None).code:
        guarded.agent("resolve")
        guarded.git(join, "--continue")
    guarded.push("HEAD:main")
    assert files_with(guarded, "plum") == []
    assert sorted(files_with(guarded, "exit 1")) == ["R-1.json", "command-log.md"]


def test_a_quorum_of_two_takes_two_runs_and_an_id_cannot_be_redacted(guarded):
    guarded.ask("D-stays", prompt=SECRET)
    guarded.amend("quorum", "credential", "2")
    guarded.push("main")
    assert "part of an id" in redact(guarded, secret="D-stays", code=1).err
    redact(guarded, "--sign-with", guarded.ana.private, "--as", AGENT)
    assert files_with(guarded, "plum") == ["D-stays.json"]
    redact(guarded, "--sign-with", guarded.bo.private)
    assert files_with(guarded, "plum") == []
    guarded.push("main")


def test_the_log_and_the_report_hide_a_redacted_secret_that_old_commits_hold(guarded, tmp_path):
    guarded.ask("D-1", prompt=f"Log in with {SECRET}?")
    guarded.ask("D-cut", prompt=f"{'word ' * 38}{SECRET} and more")
    guarded.edit(layout.decision("D-1"), prompt=f"Sign in with {SECRET}?")
    guarded.write("src/b.py", "b = 2\n")
    guarded.git("commit", "--all", "-m", f"docs: ask about {SECRET}")
    assert "plum" in guarded.agent("log").out

    redact(guarded, "--sign-with", guarded.ana.private)
    assert "ask about [redacted]" in guarded.agent("why", "src/b.py").out
    log = guarded.agent("log").out
    assert "plum" not in log and "Log in with [redacted]?" in log
    guarded.agent("report", "--output", tmp_path / "report.html")
    assert "plum" not in (tmp_path / "report.html").read_text()
