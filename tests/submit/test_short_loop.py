"""`next --start`, `git commit` and `submit --land` by an agent, and one `approve` by the lead."""

import shlex
import subprocess
import sys
from dataclasses import dataclass

import pytest

from support.board import BOARD, board_of
from support.repos import AGENT, Repo

ONE, TWO = "M-x/MS-001", "M-x/MS-002"
LOCK = '[ "$1" != refs/heads/main ] || { echo "main takes only pull requests"; exit 1; }'


def plan(*assertions):
    def milestone(name, *more):
        check = {"text": f"{name} exists", "command": f"test -f src/{name}.py"}
        return {"title": name, "assertions": [check, *more]}

    return {
        "id": "x",
        "title": "X",
        "milestones": [milestone("one", *assertions), milestone("two")],
    }


def submit(repo, *options, code=0, actor=AGENT):
    waits = () if "--timeout" in options else ("--no-wait",)
    return repo.json("submit", *options, *waits, "--as", actor, code=code)


def subjects(repo, since):
    return repo.git("log", "--reverse", "--format=%s", f"{since}..HEAD").out.splitlines()


def hook(repo, name, script):
    repo.write(f"hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@dataclass
class Team:
    bot: Repo
    lead: Repo
    server: Repo

    def begin(self, *assertions):
        self.bot.plan(plan(*assertions))
        self.bot.push()
        self.bot.agent("next", "--start", "--as", AGENT)
        self.bot.commit_file("src/one.py", "one = 1\n")

    def lead_lands(self, name, content):
        self.lead.git("pull", "--quiet")
        self.lead.commit_file(name, content)
        self.lead.push()


@pytest.fixture
def team(gated, server, ana, tmp_path):
    lead = server.clone(tmp_path / "lead")
    lead.git("config", "agent.signingKey", ana.private)
    return Team(gated, lead, server)


def test_a_gated_milestone_lands_in_three_record_commits(team):
    bot, server = team.bot, team.server
    team.begin()
    start = server.rev("main")
    words = [
        sys.executable,
        "-m",
        "git_agent",
        "submit",
        "--land",
        "--timeout",
        "1h",
        "--as",
        AGENT,
    ]
    with subprocess.Popen(words, cwd=bot.path, stderr=subprocess.PIPE, text=True) as waiting:
        try:
            id = next(line for line in waiting.stderr if "waiting" in line).split()[-1]
            team.lead.agent("approve", id)
            waiting.communicate()
        finally:
            waiting.kill()

    assert (waiting.returncode, server.rev("main")) == (0, bot.rev())
    assert [line.split()[1] for line in subjects(bot, start)] == [
        "start",
        "change",
        "pass",
        "catch",
    ]
    trailers = bot.git("log", "--format=%(trailers)", f"{start}..").out
    for step in (f"{ONE} in_progress -> passed", f"{id} new -> open", f"{id} open -> approved"):
        assert step in trailers
    assert (board_of(server).claims(), board_of(server).open_questions()) == ([], [])
    assert submit(bot, "--land")["commits"] == []
    assert bot.json("next", "--start", "--as", AGENT)["id"] == TWO


def test_a_no_is_shown_and_only_new_code_is_asked_about(team):
    bot, lead = team.bot, team.lead
    team.begin()
    id = submit(bot, "--timeout", "0", code=3)["id"]
    asked = bot.rev(), team.server.rev(BOARD)
    assert submit(bot)["id"] == id
    assert (bot.rev(), team.server.rev(BOARD)) == asked

    lead.git("fetch", "--quiet")
    lead.agent("decision", "comment", id, "Why one?")
    assert submit(bot, "--timeout", "1h", code=3)["comments"][0]["text"] == "Why one?"
    lead.agent("decision", "revise", id, "-m", "Use two.")
    assert submit(bot, code=1)["outcome"] == "revision_requested"
    bot.commit_file("src/one.py", "one = 2\n")
    revised = bot.rev()
    assert submit(bot)["id"] == id
    (both,) = bot.git("rev-list", f"{revised}..").out.split()
    steps = bot.git("show", "--no-patch", both).out
    assert "open -> revision_requested" in steps
    assert "revision_requested -> open" in steps
    lead.agent("reject", id, "-m", "Not two.")
    assert "Not two." in submit(bot, code=1)["reason"]

    bot.commit_file("src/one.py", "one = 3\n")
    new = submit(bot)["id"]
    bot.commit_file("src/one.py", "one = 2\n")
    tip = bot.rev()
    assert (submit(bot, code=1)["id"], bot.rev()) == (id, tip)
    bot.git("reset", "--hard", "HEAD~")
    lead.agent("approve", new)
    assert submit(bot, "--land")["outcome"] == "landed"


def test_record_conflicts_are_settled_and_a_lost_race_is_retried(team, tmp_path):
    bot, server = team.bot, team.server
    team.begin()
    other = server.clone(tmp_path / "other")
    other.agent("next", "--start", "--as", "agent:b")
    other.commit_file("src/two.py", "two = 2\n")
    team.lead.agent("approve", submit(bot)["id"], submit(other, actor="agent:b")["id"])
    submit(other, "--land", actor="agent:b")
    team.lead.git("pull", "--quiet")
    team.lead.commit_file("notes.txt", "first\n")
    push = f"env -u GIT_DIR git -C {shlex.quote(str(team.lead.path))} push --quiet"
    bot.write(".git/hooks/pre-push", f"#!/bin/sh\n{push}\n").chmod(0o755)

    answer = submit(bot, "--land")

    assert (len(answer["commits"]), server.rev("main")) == (1, bot.rev())
    assert team.lead.rev() in bot.git("rev-list", "--first-parent", "HEAD").out
    assert answer["next"] == ["git agent mission complete M-x && git agent submit --land"]
    server.agent("verify")


def test_a_conflict_a_failed_check_and_unsaved_work_each_stop_it_cleanly(team):
    bot = team.bot
    team.begin({"text": "Nothing forbids it", "command": "! test -f stop"})
    bot.commit_file("notes.txt", "mine\n")
    team.lead.agent("approve", submit(bot)["id"])
    bot.write("notes.txt", "unsaved\n")
    assert "uncommitted" in str(submit(bot, "--land", code=1))
    bot.git("restore", ".")

    team.lead_lands("notes.txt", "theirs\n")
    tip = bot.rev()
    assert "conflicts with origin/main in notes.txt" in str(submit(bot, "--land", code=1))
    assert (bot.rev(), bot.status()) == (tip, "")

    bot.commit_file("notes.txt", "theirs\n")
    team.lead_lands("stop", "")
    assert "Nothing forbids it" in str(submit(bot, "--land", code=1))
    assert team.server.rev("main") == team.lead.rev()


def test_the_checks_judge_only_what_is_committed(team):
    bot = team.bot
    team.begin({"text": "Tidy", "command": "test -f src/lib.py && echo tidy > src/lib.py"})
    bot.write("src/lib.py", "untidy\n")
    assert "git does not track src/lib.py" in str(submit(bot, code=1))
    bot.commit_file("src/lib.py", "untidy\n")
    assert "src/lib.py changed while the checks ran" in str(submit(bot, code=1))
    bot.commit_file("src/lib.py", "tidy\n")
    assert submit(bot)["outcome"] == "open"
    assert bot.json("status")["missions"][0]["next"] == f"git agent submit {ONE} --land"


def test_a_refusal_for_another_reason_is_not_taken_for_a_locked_main(team):
    bot, server = team.bot, team.server
    team.begin()
    team.lead.agent("approve", submit(bot)["id"])
    hook(server, "update", LOCK.replace("main takes only pull requests", "over quota"))
    assert "over quota" in submit(bot, "--land", code=1)["error"]["message"]

    hook(server, "update", "true")
    server.git("config", "receive.maxInputSize", "1")
    assert "could not take" in submit(bot, "--land", code=3)["error"]["message"]


def test_work_on_a_fork_is_answered_in_words_approved_and_left_for_a_pull_request(team, tmp_path):
    bot, lead = team.bot, team.lead
    team.begin()
    lead.agent("decision", "answer", submit(bot)["id"], "Say why.")
    assert submit(bot, code=1)["outcome"] == "answered"
    lead.agent("approve", submit(bot, "-m", "It is needed.")["id"])
    fork = team.server.clone(tmp_path / "fork.git", "--bare")
    bot.git("remote", "add", "fork", fork.path)
    bot.git("config", "remote.pushDefault", "fork")
    bot.git("config", "remote.origin.receivepack", "false")

    answer = submit(bot, "--land")
    assert (answer["outcome"], fork.rev(answer["branch"])) == ("pull_request", bot.rev())


def test_a_takeover_withdraws_the_old_branchs_question(team, tmp_path):
    team.begin()
    submit(team.bot)
    other = team.server.clone(tmp_path / "other")
    other.git("switch", "--quiet", "--create", "anew")
    other.agent("milestone", "start", ONE, "--take", "--as", "agent:b")
    other.commit_file("src/one.py", "one = 11\n")
    new = submit(other, actor="agent:b")["id"]

    assert "git agent inbox --fetch asks origin" in team.lead.agent("inbox").err
    assert [one["id"] for one in team.lead.json("inbox", "--fetch")] == [new]


def test_a_locked_main_gets_a_branch_that_is_ready_to_squash(team):
    bot, lead, server = team.bot, team.lead, team.server
    team.begin()
    hook(server, "update", LOCK)
    lead.agent("approve", submit(bot)["id"])
    bot.git("commit", "--amend", "--quiet", "--no-edit", "--date", "2030-01-01T00:00")

    answer = submit(bot, "--land")
    assert (answer["outcome"], server.rev(answer["branch"])) == ("pull_request", bot.rev())

    hook(server, "update", "true")
    lead.git("pull", "--quiet")
    lead.git("merge", "--squash", f"origin/{answer['branch']}")
    lead.commit("feat: one")
    lead.push()
    assert submit(bot, "--land")["outcome"] == "landed"
    assert server.rev("main") == lead.rev()


def test_another_persons_code_on_the_branch_is_never_overwritten(team):
    team.begin()
    branch = submit(team.bot)["branch"]
    team.lead.git("fetch", "--quiet")
    team.lead.git("switch", "--quiet", branch)
    team.lead.commit_file("theirs.txt", "x\n")
    team.lead.git("push", "--quiet")
    team.bot.commit_file("mine.txt", "y\n")
    assert "has code that this branch lacks" in str(submit(team.bot, code=1))
    assert team.server.rev(branch) == team.lead.rev()


def test_a_review_and_a_pinned_file_are_waited_for(team):
    bot, lead = team.bot, team.lead
    bot.commit_file("t.sh", "true\n")
    team.begin({"text": "Tested", "command": "sh t.sh"}, {"text": "Clear", "reviewed": True})
    bot.commit_file("t.sh", "test -f src/one.py\n")
    ids = [one["decision_id"] for one in submit(bot, "--land")["decisions"]]
    assert len(ids) == 2

    (review,) = [one for one in lead.json("inbox", "--fetch") if one["kind"] == "attestation"]
    lead.agent("approve", *ids)
    assert submit(bot, "--land")["reviews"] == [f"{ONE} VC-003"]
    lead.agent(*shlex.split(review["commands"]["attest"])[2:])

    assert submit(bot, "--land")["outcome"] == "landed"
    assert team.server.state_of(ONE) == "passed"


def test_a_change_of_no_mission_lands_with_no_remote_and_no_approver(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit_file("src/a.py", "a = 1\n")
    tip = repo.rev()
    assert submit(repo)["outcome"] == "ready"
    assert (submit(repo, "--land")["outcome"], repo.rev("main")) == ("landed", tip)
