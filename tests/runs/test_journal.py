"""`run`, `handoff`, `conversation` and `resume`."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.repos import AGENT
from support.upstream import check_journal

LOG = ".agent/missions/M-x/command-log.md"


@pytest.fixture
def working(repo, monkeypatch):
    """The agent has a run, R-1, on the first milestone."""
    monkeypatch.setenv("GIT_AGENT_ACTOR", AGENT)
    repo.mission(command="test -f done")
    repo.agent("milestone", "start", "M-x/1")
    repo.agent("run", "start", "--id", "R-1", "-m", "Write it")
    return repo


def events(repo, type, run="R-1"):
    return [one for one in repo.json("show", run)["events"] if one["type"] == type]


def test_exec_passes_streams_and_the_exit_code_through_and_commits_only_the_code(working):
    working.commit_file("README.md", "")
    script = f'cat; echo "$MY_TOKEN" >&2; ls {working.path}/README.md >/dev/null; exit 7'
    arguments = ("run", "exec", "--", "sh", "-c", script, "hunter2", working.path / "README.md")
    result = working.agent(*arguments, code=7, input="printed", env={"MY_TOKEN": "hunter2"})

    assert (result.out, result.err.split()[0]) == ("printed", "hunter2")
    assert [one["exit_code"] for one in events(working, "command")] == [7]
    section = (working.path / LOG).read_text().split("## ")[2]
    assert section.startswith("MS-001") and "exit 7" in section and "`sh ... README.md`" in section
    history = working.git("log", "--patch").out
    assert not [text for text in ("hunter2", "printed", str(working.path)) if text in history]


def test_verbatim_commits_the_whole_line_and_runs_nothing_that_holds_a_secret(working):
    working.agent("run", "exec", "--verbatim", "--", "true", "-k", "two words")
    assert events(working, "command")[0]["command"] == "true -k 'two words'"

    line = ("sh", "-c", "touch ran", "mysql", "-p" + "hunter2")
    refusal = working.agent("run", "exec", "--verbatim", "--", *line, code=1).text
    assert "the command line holds" in refusal and "hunter2" not in refusal
    assert not (working.path / "ran").exists()


def test_a_note_loses_only_the_work_tree_and_the_home(working):
    note = f"GET /usr/1 is in {working.path}/api.py, and {Path.home()}/notes"
    working.agent("run", "finish", "-m", note)
    assert events(working, "finished")[0]["message"] == "GET /usr/1 is in ./api.py, and ~/notes"


def test_with_json_the_output_of_the_command_leaves_stdout_alone(working):
    result = working.agent("run", "exec", "R-1", "--json", "--", "echo", "--json")
    assert (result.json["exit_code"], result.err) == (0, "--json\n")
    assert working.agent("run", "exec", "--json", "no-such-program", code=127).json["commit"]


def test_a_signal_reaches_the_command_and_its_end_is_recorded(working):
    command = [sys.executable, "-m", "git_agent", "run", "exec", "--", "sh", "-c", "echo; exec cat"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=working.path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 143
    assert events(working, "command")[0]["exit_code"] == 143


def test_nothing_runs_if_it_could_not_be_recorded(working):
    touch = ("--", "touch", "ran")
    assert "no run under way" in working.agent("run", "exec", "--as", "bo", *touch, code=1).err
    working.write(LOG, "being edited")
    assert "uncommitted" in working.agent("run", "exec", *touch, code=1).err
    working.git("restore", LOG)
    working.agent("run", "finish", "--status", "failed")
    assert "R-1 is failed" in working.agent("run", "exec", "R-1", *touch, code=1).err
    assert not (working.path / "ran").exists()


def test_a_command_that_prevents_its_own_record_keeps_its_exit_code(working):
    assert "not recorded" in working.agent("run", "exec", "--", "rm", LOG).err


def test_a_queued_run_starts_later(repo):
    repo.agent("run", "start", "--queued", "--id", "R-1")
    assert repo.json("run", "start", "R-1")["steps"][0]["from"] == "queued"


def test_verdicts_become_events_once_and_never_conflict_with_the_journal(working, tmp_path):
    working.ask("D-1", "--mission", "M-x")
    working.ask("D-other", "--as", "bo")
    lead = working.clone(tmp_path / "lead")
    lead.agent("decision", "reject", "D-1", env={"GIT_AGENT_ACTOR": "ana"})
    working.agent("run", "exec", "true")
    working.git("pull", "--quiet", "--no-rebase", lead.path)
    working.agent("run", "exec", "true")
    working.agent("run", "finish")

    seen = [(one["decision_id"], one["status"]) for one in events(working, "decision")]
    assert seen == [("D-1", "open"), ("D-1", "rejected")]
    assert working.json("verify")["ok"]


def test_a_pass_hides_no_failure_of_a_command_that_is_recorded_alike(working):
    working.agent("run", "exec", "--", "test", "lint", "=", "ok", code=1)
    working.agent("run", "exec", "--", "test", "ok", "=", "ok")

    verification = working.json("handoff", "create")["record"]["verification"]
    assert verification["known_failures"] == ["exit 1: test ..."]


def test_a_handoff_is_filled_in_and_moves_the_milestone_once(working):
    working.commit_file("queue.py", "")
    working.agent("run", "exec", "false", code=1)
    working.agent("run", "exec", "true")
    working.agent("milestone", "validate", "M-x/1", code=1)
    handoff = working.json("handoff", "create", "--id", "H-1", "--constraint", "No Redis")["record"]

    assert handoff["task_id"] == "M-x/MS-001"
    assert handoff["next_action"] == "git agent submit M-x/MS-001 --land"
    assert handoff["artifacts"]["completed"] == ["queue.py"]
    assert len(handoff["task_progress"]["remaining_steps"]) == 2
    ran = [(one["command"], one["exit_code"]) for one in handoff["verification"]["commands_run"]]
    assert ran == [("false", 1), ("true", 0), ("test -f done", 1)]
    failures = handoff["verification"]["known_failures"]
    assert failures == ["M-x/MS-001 VC-001: It works (exit 1)", "exit 1: false"]

    assert working.json("resume", "--as", "bo")["next"] == "git agent handoff accept H-1"
    run = working.json("handoff", "accept", "H-1", "--as", "bo")["record"]
    assert (run["agent_id"], run["task_id"]) == ("bo", "M-x/MS-001")
    assert working.json("show", "M-x/1")["owner"] == "bo"
    assert working.json("handoff", "accept", "H-1", "--as", "bo")["commit"] is None
    assert "accepted by bo" in working.agent("handoff", "accept", "H-1", "--as", "cy", code=1).err
    assert "No Redis" in working.agent("show", "H-1").out
    assert "exit 1: false" in working.agent("show", "R-1").out


def test_a_conversation_links_decisions_and_only_finished_missions(repo):
    repo.mission()
    repo.ask("D-1", "--type", "lifestyle")
    repo.agent("conversation", "create", "Habits", "--id", "C-1", "--link", "D-1")
    repo.agent("conversation", "link", "C-1", "M-x", code=1)
    repo.agent("mission", "cancel", "M-x")
    linked = repo.json("conversation", "link", "C-1", "M-x", "D-1")["record"]

    assert (linked["decisions_refs"], linked["relations"]["mission_ids"]) == (["D-1"], ["M-x"])
    assert repo.json("conversation", "link", "C-1", "D-1")["commit"] is None
    assert "M-x  canceled" in repo.agent("show", "C-1").out
    assert "C-1  Habits" in repo.agent("show", "D-1").out


def test_all_of_it_passes_the_upstream_schemas(shared, working):
    working.ask("D-1")
    working.agent("run", "exec", "true")
    working.agent("handoff", "create", "--id", "H-1")
    working.agent("run", "finish", "-m", "Tired")
    working.agent("handoff", "accept", "H-1", "--as", "bo")
    working.agent("mission", "cancel", "M-x")
    working.agent("handoff", "create", "--next", "Rest", "--human")
    working.agent("conversation", "create", "Habits", "--link", "D-1", "--link", "M-x")
    assert check_journal(shared, working) == {"run", "handoff", "conversation"}


def test_resume_does_not_pass_off_an_edited_proposal_as_approved(repo):
    repo.commit_file("plan.md", "One")
    repo.agent("decision", "request", "Well?", "--proposal", "plan.md", "--id", "D-1", "--as", "a")
    repo.agent("decision", "approve", "D-1")
    repo.commit_file("plan.md", "Two")
    assert "D-1 approved, unsigned, stale: Well?" in repo.agent("resume").out


def test_resume_has_every_section_in_under_8000_characters_however_large(repo):
    long = '长"\\\x1b' * 100
    checks = [{"text": long, "command": f"false {n}"} for n in range(8)]
    milestones = [{"title": long, "assertions": checks} for _ in range(60)]
    repo.plan({"id": "M-x", "title": long, "description": long, "milestones": milestones})
    repo.agent("milestone", "start", "M-x/60")
    repo.agent("milestone", "validate", "M-x/60", code=1)
    repo.agent("handoff", "create", "--next", long, *["--constraint", long] * 20)
    for id, verb in (("D-yes", "approve"), ("D-no", "reject")):
        repo.ask(id, prompt=long)
        repo.agent("decision", verb, id, "-m", long)
    approved = repo.read_json(".agent/decisions/D-yes.json")
    for n in range(100):
        repo.write_json(f".agent/decisions/D-{n}.json", {**approved, "decision_id": f"D-{n}"})
    repo.commit()

    text, as_json = repo.agent("resume").out, repo.agent("resume", "--json").out
    assert max(len(text), len(as_json)) < 8_000
    briefing = json.loads(as_json)
    assert briefing["milestones"][0]["id"] == "MS-060"
    assert briefing["rejected_decisions"][0]["id"] == "D-no"
    assert briefing["failing_assertions"] and briefing["last_handoff"]
    assert len(briefing["standing_decisions"]) + briefing["left_out"]["standing_decisions"] == 101
    assert text.endswith("Next: git agent submit M-x/MS-060 --land\n")
