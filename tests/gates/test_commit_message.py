"""The commit hook, under each way in which people run `git commit`."""

import re

import pytest

from git_agent.records import layout
from git_agent.records.kinds import KINDS
from support.hooks import commit_nothing, refuses_a_lie, write_hook
from support.prepared import built_once
from support.repos import AGENT, LEAD, Repo

RECORD = ".agent/decisions/D-1.json"
APPROVAL = f"Agent-Decision: D-1 open -> approved by {LEAD}"
NOISY_PYTHON = {"PYTHONPROFILEIMPORTTIME": "1"}
ONE_OF_EACH_PLACE = [
    layout.POLICY,
    layout.decision("D-1"),
    layout.use("D-1"),
    layout.waitpoint("WP-1"),
    layout.mission("M-1"),
    layout.run("R-1"),
    layout.conversation("C-1"),
    layout.change_set("0" * 64),
    f".agent/imports/{'0' * 64}.json",
    ".agent/handoffs/H-1.json",
    ".agent/Decisions/d-1.JSON",
]


@pytest.fixture
@built_once
def edited(hooked):
    """D-1 is approved in the work tree, and nothing is staged."""
    hooked.ask("D-1")
    hooked.approve_by_hand("D-1")
    return hooked


def typing(home, text):
    """An editor in which someone types above whatever git has put there."""
    (home / "typed").write_text(text)
    script = '#!/bin/sh\ncat "$HOME/typed" "$1" >"$1.new" && mv "$1.new" "$1"\n'
    return {"GIT_EDITOR": str(write_hook(home / "editor", script))}


def trailers(repo):
    """As stock git reads them."""
    return repo.git("log", "-1", "--format=%(trailers:key=Agent-Decision)").out.split("\n")[:-2]


def starts_python(repo, *arguments):
    return "import time:" in repo.git(*arguments, env=NOISY_PYTHON, code=None).err


def test_code_and_the_users_own_files_under_agent_start_no_python(hooked, tmp_path):
    hooked.write("app.py", "")
    hooked.write(".agent/rules/style.md", "Agent-Decision: a line in a diff\n")
    hooked.git("add", ".")
    assert not starts_python(hooked, "commit", "-v", "-e", "-m", "feat: set User-Agent-Run: x")
    assert hooked.status() == ""
    assert starts_python(hooked, "commit", "--allow-empty", "-m", "x\n\nAgent-Run: R-1")


def test_a_merge_that_brings_only_code_starts_no_python(hooked):
    hooked.git("switch", "--create", "code")
    hooked.commit_file("app.py", "")
    hooked.git("switch", "main")
    hooked.ask("D-1")
    assert not starts_python(hooked, "merge", "code")
    assert hooked.rev("HEAD^2") == hooked.rev("code")


def test_the_script_knows_every_place_and_every_key_that_the_checker_knows(hooked):
    hook = hooked.path / ".git/hooks/commit-msg"
    hook.write_text(re.sub(r"(?m)^python=.*", "python=/bin/echo", hook.read_text()))
    assert len({layout.place_of(path).model for path in ONE_OF_EACH_PLACE}) == 10

    for path in ONE_OF_EACH_PLACE:
        hooked.write(path, "{")
        hooked.git("add", ".")
        result = commit_nothing(hooked, env={"GIT_LITERAL_PATHSPECS": "1"})
        assert "hook commit-msg" in result.err, path
    for key in [*KINDS, "retract"]:
        assert "hook commit-msg" in commit_nothing(hooked, f"x\n\n * AGENT-{key} : y").err, key


@pytest.mark.parametrize("way", [["--all"], [RECORD], ["--include", RECORD]], ids=str)
def test_a_temporary_index_is_what_gets_judged(edited, way):
    edited.git("commit", "-m", "docs: agree", *way)
    assert trailers(edited) == [APPROVAL]
    assert edited.status() == ""


def test_an_illegal_edit_that_stays_out_of_the_commit_is_not_judged(edited):
    edited.write(".agent/decisions/D-2.json", "{")
    edited.git("add", ".")
    edited.git("commit", "-m", "docs: agree", RECORD)
    assert edited.status() == "A  .agent/decisions/D-2.json\n"


@pytest.mark.parametrize("mark", ["#", ";", "auto"])
@pytest.mark.parametrize("verbose", ["--verbose", "--no-verbose"])
def test_comments_and_the_diff_are_no_part_of_the_message(edited, home, mark, verbose):
    edited.git("config", "core.commentChar", mark)
    edited.write("notes", "1\n Agent-Decision: D-9 new -> open by nobody\n")
    edited.git("add", "notes")
    edited.git("commit", "--no-verify", "-m", "docs: add notes")
    edited.write("notes", "2\n Agent-Decision: D-9 new -> open by nobody\n")

    # A line that starts with # makes `auto` choose another mark.
    edited.git("commit", "-a", "-e", verbose, "-m", "#12", env=typing(home, "docs: agree\n\n"))
    body = "" if mark == "#" else "#12\n\n"
    assert edited.message() == f"docs: agree\n\n{body}{APPROVAL}"


@pytest.mark.parametrize(
    "message",
    ["docs: agree\n\nCloses #12", "docs: agree\n\n---\nSee above.", "#12 is settled", "同意\r\n"],
)
def test_stock_git_reads_the_trailer_whatever_the_message_ends_with(edited, message):
    edited.commit(message)
    assert edited.message() == f"{message.strip()}\n\n{APPROVAL}"
    assert trailers(edited) == [APPROVAL]


def test_the_trailer_joins_others_in_a_file_of_any_name(edited, tmp_path):
    (tmp_path / "-a message").write_text("docs: agree\n\nSigned-off-by: Ana <ana@example.com>")
    edited.git("add", ".")
    edited.git("hook", "run", "commit-msg", "--", tmp_path / "-a message")
    assert (tmp_path / "-a message").read_text().endswith(f"example.com>\n{APPROVAL}\n")


@pytest.mark.parametrize(
    ("options", "editor"),
    [([], "true"), ([], ":"), (["--signoff", "-v"], "true"), (["-m", ""], "true")],
)
def test_an_empty_message_still_aborts(edited, options, editor):
    result = edited.git("commit", "--all", *options, env={"GIT_EDITOR": editor}, code=1)
    assert "empty commit message" in result.err


def test_an_untouched_template_still_aborts(edited, home):
    (home / "template").write_text("type: subject\n# Say why.\n")
    edited.git("config", "commit.template", "~/template")
    assert "did not edit the message" in edited.git("commit", "--all", code=1).err


def test_a_trailer_in_any_case_and_above_prose_is_believed_and_checked(edited):
    typed = f"docs: agree\n\n{APPROVAL.replace('Agent-Decision', 'agent-DECISION')}\nCloses #12"
    assert edited.commit(typed.replace("approved", "rejected"), code=1).rules == {"false-trailer"}
    edited.commit(typed)
    assert edited.message() == typed


def test_an_amend_and_a_reword_repeat_a_step_and_the_log_shows_it_once(edited, home):
    edited.commit("docs: agree")
    edited.write("app.py", "")
    edited.git("add", ".")
    edited.git("commit", "--amend", "--no-edit")
    reword = {"GIT_SEQUENCE_EDITOR": "sed -i.old s/^pick/reword/"}
    edited.git("rebase", "-i", "HEAD~", env=reword | typing(home, "docs: reworded\n\n"))

    assert edited.message().startswith("docs: reworded")
    assert trailers(edited) == [APPROVAL]
    assert [step["to"] for step in edited.json("log", "D-1")] == ["approved", "open"]
    lie = typing(home, f"docs: lie\n\n{APPROVAL.replace('approved', 'rejected')}\n\n")
    assert edited.git("rebase", "-i", "HEAD~", env=reword | lie, code=1).rules == {"false-trailer"}


def test_an_amend_may_add_a_step(edited):
    edited.git("commit", "--all", "--amend", "--no-edit")
    assert trailers(edited) == [f"Agent-Decision: D-1 new -> open by {AGENT}", APPROVAL]
    edited.agent("verify")


def test_a_plain_commit_takes_one_step_only(edited):
    edited.git("reset", "--soft", "HEAD~")
    assert edited.commit(code=1).rules == {"skipped-step"}


@pytest.fixture
@built_once
def branched(hooked):
    """On main, with a branch called side on which D-1 was asked and approved."""
    hooked.git("switch", "--create", "side")
    hooked.ask("D-1")
    hooked.agent("decision", "approve", "D-1")
    hooked.git("switch", "main")
    hooked.commit_file("app.py", "")
    return hooked


def test_a_merge_holds_many_steps_and_repeats_none(branched):
    branched.git("merge", "side")
    assert branched.message() == "Merge branch 'side'"


def test_a_merge_that_drops_the_other_sides_records_is_refused(branched):
    assert branched.git("merge", "--strategy=ours", "side", code=1).rules == {"record-deleted"}


def test_what_resolve_did_stays_in_a_message_that_is_typed_anew(branched):
    branched.git("merge", "side~")
    branched.agent("decision", "cancel", "D-1")
    branched.git("merge", "side", code=1)
    assert "git agent resolve" in branched.commit("chore: merge", code=1).err

    branched.agent("resolve")
    branched.git("commit", "-m", "chore: merge")
    assert "Agent-Resolve: D-1" in branched.message()


@pytest.mark.parametrize("message", [["--no-edit"], ["-m", "feat: one line"]], ids=str)
def test_a_squash_declares_each_step_once(branched, message):
    branched.git("merge", "--squash", "side")
    branched.git("commit", *message)
    assert branched.message().count("Agent-Decision:") == 2
    log = branched.json("log", "D-1")
    assert [(one["to"], one["inferred"]) for one in log] == [("approved", False), ("open", False)]


def test_a_revert_runs_no_commit_hook_so_verify_is_what_notices(branched):
    branched.git("switch", "side")
    branched.git("revert", "--no-edit", "HEAD")
    assert "illegal-step" in branched.agent("verify", code=1).rules


def test_the_first_commit_of_an_unborn_branch_is_judged(repo, tmp_path):
    repo.ask("D-1")
    fresh = Repo.create(tmp_path / "fresh")
    fresh.agent("hooks", "install")
    fresh.write(layout.POLICY, (repo.path / layout.POLICY).read_text())
    fresh.write(RECORD, "{")
    assert fresh.commit(code=1).rules == {"unreadable"}

    fresh.write(RECORD, (repo.path / RECORD).read_text())
    fresh.commit()
    assert trailers(fresh) == [f"Agent-Decision: D-1 new -> open by {AGENT}"]


def test_a_write_that_lands_while_the_editor_is_open_is_not_lost(edited, home):
    edited.git("add", ".")
    request = "git agent decision request Why --action merge --resource x --id D-2"
    editor = write_hook(home / "editor", f"#!/bin/sh\n{request}\n")
    race = edited.git(
        "commit", "-e", "-m", "docs: agree", env={"GIT_EDITOR": str(editor)}, code=128
    )
    assert "cannot lock ref" in race.err

    edited.commit("docs: agree")
    assert [edited.state_of(id) for id in ("D-1", "D-2")] == ["approved", "open"]


def test_the_hook_runs_no_command_of_a_contract(hooked, home):
    hooked.mission("M-x", milestones=1, command='touch "$HOME/ran"')
    hooked.agent("milestone", "start", "M-x/MS-001")
    mission = hooked.read_json(layout.mission("M-x"))
    mission["milestones"][0]["status"] = "passed"
    hooked.write_json(layout.mission("M-x"), mission)

    assert "milestone-evidence" in hooked.commit(code=1).rules
    assert not (home / "ran").exists()


def test_a_trailer_that_an_existing_hook_adds_is_judged_too(repo):
    write_hook(repo.path / ".git/hooks/commit-msg", f"#!/bin/sh\necho '{APPROVAL}' >>\"$1\"\n")
    repo.agent("hooks", "install")
    assert commit_nothing(repo, code=1).rules == {"false-trailer"}
    assert refuses_a_lie(repo)
