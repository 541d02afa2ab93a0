"""`ask`, `approve`, `reject` and `sync`, against a server whose main takes no direct push."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from support.board import BOARD, board_of
from support.keys import Key
from support.repos import AGENT, Repo

AS_AGENT = ("--as", AGENT)
DROP = ("Drop the table?", "--action", "destructive", "--resource", "db")
LOCK = """#!/bin/sh
[ "$1" != refs/heads/main ] || { echo "main takes only pull requests"; exit 1; }
"""


@dataclass
class Team:
    bot: Repo
    lead: Repo
    server: Repo

    def ask(self, *words, code=0):
        return self.bot.json("ask", *words, "--no-wait", *AS_AGENT, code=code)

    @property
    def branches(self):
        return self.server.git("for-each-ref", "--format=%(refname:short)").out.split()

    def verdicts(self, id):
        return [vote.statement.verdict for vote in board_of(self.server).votes(id)]


def hook(repo, name, script):
    folder = "hooks" if repo.path.suffix == ".git" else ".git/hooks"
    file = repo.write(f"{folder}/{name}", script)
    file.chmod(0o755)
    return file


def team_of(bot, server, tmp_path, key=None):
    hook(server, "update", LOCK)
    lead = server.clone(tmp_path / "lead")
    if key:
        lead.git("config", "agent.signingKey", key.private)
    bot.git("switch", "--quiet", "--create", "topic")
    return Team(bot, lead, server)


@pytest.fixture
def team(gated, server, ana, tmp_path):
    return team_of(gated, server, tmp_path, ana)


@pytest.mark.parametrize("has_our_hook", [True, False])
def test_an_unpushed_change_is_shown_approved_and_recorded(team, has_our_hook):
    bot, lead = team.bot, team.lead
    if not has_our_hook:
        (team.server.path / "hooks/pre-receive").unlink()
    bot.commit_file("src/new.py", "retries = 3\n")
    line = ("ask", "Merge?", "--merge-into", "main", "--wait", *AS_AGENT)
    id = bot.json(*line, "--timeout", "0", code=3)["id"]
    asked, board = bot.rev(), team.server.rev(BOARD)
    assert team.ask(*line[1:5])["id"] == id
    assert (bot.rev(), team.server.rev(BOARD)) == (asked, board)

    (item,) = lead.json("inbox", "--fetch")
    assert item["commands"]["approve"] == f"git agent approve {id}"
    assert "+retries = 3" in lead.agent("decision", "diff", id).out
    lead.git("switch", "--quiet", "--detach")
    head = lead.rev()
    assert "+retries = 3" in lead.agent("approve", id[:5]).err
    assert (lead.rev(), lead.status(), team.branches) == (head, "", ["agent-board", "main"])
    assert (lead.state_of(id), lead.json("wait", id)["ok"]) == ("approved", True)
    assert [step["to"] for step in lead.json("log", id)] == ["approved", "open"]
    assert lead.json("inbox") == []

    assert bot.json(*line)["outcome"] == "approved"
    assert bot.read_json(f".agent/decisions/{id}.json")["status"] == "approved"
    assert board_of(team.server).open_questions() == []
    (team.server.path / "hooks/update").unlink()
    bot.push("HEAD:main")


def test_a_proposal_and_a_release_are_shown_without_their_branch(team):
    team.bot.commit_file("plan.md", "Use Postgres\n")
    team.ask("Like so?", "--proposal", "plan.md", "--id", "D-plan")
    team.bot.commit_file("src/deep/x.py", "x = 1\n")
    team.ask("Ship?", "--release", "v1", "--id", "D-ship")
    sheets = team.lead.agent("approve", "D-plan", "D-ship").err
    assert (sheets.count("+Use Postgres"), sheets.count("+x = 1")) == (2, 1)
    assert "warning" not in sheets


def test_words_alone_get_an_answer_and_open_no_gate(team):
    line = ("Which port?", "--option", "80", "--option", "8080")
    asked = team.ask(*line)
    team.bot.git("reset", "--quiet", "--hard", "main")
    team.lead.agent("approve", asked["id"], "--option", "8080")
    answer = team.ask(*line)
    assert (answer["id"], answer["record"]["selected_option"]) == (asked["id"], "8080")
    gate = ("--action", "architecture", "--resource", answer["record"]["gate"]["resource_ref"])
    assert "opens no gate" in team.bot.agent("gate", "check", *gate, code=1).text


def test_a_rejection_on_the_branch_outlives_a_force_push(team, tmp_path):
    bot = team.bot
    bot.agent("decision", "request", *DROP, "--id", "D-1", *AS_AGENT)
    bot.push()
    team.lead.agent("decision", "reject", "D-1", "--branch", "topic", "--push", "-m", "It is used")
    assert team.server.json("show", "D-1", "--at", "topic")["status"] == "rejected"
    bot.push("--force", "main:topic")

    fresh = team.server.clone(tmp_path / "fresh", "--single-branch")
    assert fresh.json("wait", "D-1", "--fetch", code=1)["outcome"] == "rejected"
    bot.git("reset", "--quiet", "--hard", "main")
    assert "rejected D-1 (It is used)" in team.ask("Please?", *DROP[1:])["notices"][0]
    assert team.ask(*DROP, code=1)["id"] == "D-1"


def test_two_questions_under_one_id_must_be_told_apart(team):
    team.ask("Keep it?", "--id", "D-1")
    team.ask("Other?", "--id", "D-10")
    team.bot.git("switch", "--quiet", "--create", "rival", "main")
    team.ask("Delete it?", "--id", "D-1")
    refusal = team.lead.agent("approve", "D-1", code=1).err
    names = {item["prompt"]: item["id"] for item in team.lead.json("inbox")}
    assert (names["Keep it?"] in refusal, names["Other?"]) == (True, "D-10")

    (answer,) = team.lead.json("approve", names["Keep it?"])
    assert answer["record"]["prompt"] == "Keep it?"
    assert [item["prompt"] for item in team.lead.json("inbox")] == ["Other?", "Delete it?"]


def test_a_forks_question_is_found_and_answered(team):
    team.bot.ask("D-fork")
    team.server.git("fetch", "--quiet", team.bot.path, "topic:refs/merge-requests/3/head")
    team.lead.agent("reject", "D-fork")
    assert team.verdicts("D-fork") == ["reject"]
    team.bot.ask("D-next")
    team.server.git("fetch", "--quiet", team.bot.path, "topic:refs/pull/4/head")
    assert [item["id"] for item in team.lead.json("inbox", "--fetch")] == ["D-next"]


def test_a_revision_and_a_revocation_bind_without_a_commit(team):
    bot, lead, head = team.bot, team.lead, team.lead.rev()
    bot.commit_file("src/new.py", "a = 1\n")
    line = ("Merge?", "--merge-into", "main", "--id", "D-1")
    team.ask(*line)
    lead.agent("decision", "revise", "D-1", "-m", "Use 2")
    assert team.ask(*line, code=1)["outcome"] == "revision_requested"
    bot.commit_file("src/new.py", "a = 2\n")
    assert team.ask(*line)["outcome"] == "open"
    assert "+a = 2" in lead.agent("approve", "D-1").err
    assert team.ask(*line)["ok"]

    lead.agent("decision", "revoke", "D-1", "-m", "Not yet")
    assert "revoked" in team.ask(*line, code=1)["reason"]
    assert (lead.rev(), team.branches) == (head, ["agent-board", "main"])


def test_a_stop_binds_at_once_and_its_approval_lifts_it(signed, server, ana, tmp_path):
    signed.mission(milestones=1)
    signed.write(".github/workflows/git-agent-review.yml", "on: pull_request_target\n")
    signed.commit()
    signed.push()
    team = team_of(signed, server, tmp_path, ana)
    signed.agent("milestone", "start", "M-x/1", *AS_AGENT)
    signed.agent("sync")
    team.ask("Which port?")

    head, stop = team.lead.rev(), team.lead.json("mission", "block", "M-x", "-m", "Wait")
    assert team.lead.rev() == head
    assert "could not be run again" in stop["notices"][0]
    signed.agent("sync")
    assert "stopped" in signed.agent("milestone", "pass", "M-x/1", *AS_AGENT, code=1).err
    team.lead.agent("approve", stop["id"])
    signed.agent("sync")
    signed.agent("milestone", "pass", "M-x/1", *AS_AGENT)


def test_six_approvers_who_sign_at_once_all_land(repo, tmp_path):
    keys = [Key.create(tmp_path, f"p{number}@example.com") for number in range(6)]
    policy = (repo.path / ".agent/policy.toml").read_text()
    policy += "".join(key.as_approver for key in keys) + "\n[quorum]\ndestructive = 2\n"
    repo.commit_file(".agent/policy.toml", policy)
    server = repo.clone(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "--fetch", "origin", server.path)
    team = team_of(repo, server, tmp_path)
    team.ask(*DROP, "--id", "D-1")

    clones = [server.clone(tmp_path / key.name) for key in keys]
    approve = [sys.executable, "-P", "-m", "git_agent", "approve", "D-1", "--key"]
    running = [
        subprocess.Popen([*approve, key.private], cwd=clone.path, stdin=subprocess.DEVNULL)
        for key, clone in zip(keys, clones, strict=True)
    ]
    assert [one.wait() for one in running] == [0] * 6
    assert team.verdicts("D-1") == ["approve"] * 6


@pytest.mark.parametrize("killed_at", ["pre-push", "reference-transaction"])
def test_a_kill_while_publishing_costs_no_second_signature(team, killed_at):
    team.ask(*DROP, "--id", "D-1")
    team.lead.git("fetch", "--quiet")
    is_due = {"pre-push": "true", "reference-transaction": '[ "$1" = committed ] && grep -q heads/'}
    script = f'#!/bin/sh\n{is_due[killed_at]} || exit 0\nrm "$0"; kill -9 "$VICTIM" "$PPID"\n'
    hook(team.lead, killed_at, script)
    line = f'VICTIM=$$ exec "{sys.executable}" -P -m git_agent reject D-1'
    killed = subprocess.run(["sh", "-c", line], cwd=team.lead.path, stdin=subprocess.DEVNULL)
    assert (killed.returncode, team.verdicts("D-1")) == (-9, [])

    assert "Drop the table?" not in team.lead.agent("reject", "D-1").err
    assert team.verdicts("D-1") == ["reject"]


def test_offline_work_goes_on_and_sync_shares_and_restores_it(team, tmp_path):
    bot, lead = team.bot, team.lead
    bot.git("remote", "set-url", "origin", tmp_path / "nowhere")
    asked = team.ask(*DROP, "--id", "D-1")
    assert (asked["shared"], "not yet shared" in asked["notices"][0]) == (False, True)
    bot.agent("sync", code=3)
    bot.git("remote", "set-url", "origin", team.server.path)
    bot.ask("D-2")
    assert bot.json("sync")["published"] == ["D-2"]

    lead.agent("reject", "D-1", "D-2")
    before = bot.rev()
    synced = bot.json("sync")
    assert sorted(synced["closed"]) == sorted(synced["recorded"]) == ["D-1", "D-2"]
    assert bot.rev("HEAD~") == before
    team.server.git("update-ref", "-d", BOARD)
    assert bot.json("sync")["restored"] == 2
    assert team.verdicts("D-1") == ["reject"]
    assert bot.agent("sync").out == "Everything is in step.\n"


def test_with_no_remote_worktrees_share_the_board(signed, ana, tmp_path):
    bot = signed.worktree(tmp_path / "bot", "topic")
    line = ("ask", *DROP, "--id", "D-1", *AS_AGENT)
    bot.agent(*line, "--no-wait")
    tips = signed.rev(), bot.rev()
    signed.agent("approve", "D-1", "--key", ana.private, "--once")
    assert (signed.rev(), bot.rev()) == tips
    assert bot.json(*line)["ok"]


def test_only_a_command_that_plainly_publishes_makes_the_board(team, ana):
    for id in ("D-1", "D-2"):
        team.bot.ask(id)
    team.bot.agent("decision", "approve", "D-1")
    team.bot.agent("decision", "revoke", "D-1")
    team.bot.agent("inbox", "--fetch")
    assert team.branches == ["main"]

    team.bot.agent("sync")
    team.bot.agent("decision", "reject", "D-2")
    assert (sorted(team.verdicts("D-1")), team.verdicts("D-2")) == (
        ["approve", "revoke"],
        ["reject"],
    )


def test_with_no_approver_the_verdict_travels_on_the_branch(repo, server, tmp_path):
    team = team_of(repo, server, tmp_path)
    id = team.ask("Which port?")["id"]
    team.lead.agent("approve", id, "-m", "8080")
    assert team.ask("Which port?")["record"]["rationale"] == "8080"
    assert repo.rev() == server.rev("topic")

    repo.git("switch", "--quiet", "main")
    asked = team.ask("Which host?")
    assert "push it" in asked["notices"][0]
    assert "push its branch" in team.lead.agent("approve", asked["id"], code=1).err


def test_the_hints_after_a_no_lead_to_a_question_that_the_approver_sees(team):
    id = team.ask(*DROP)["id"]
    team.lead.agent("reject", id)
    assert team.ask(*DROP, code=1)["notices"][-1].endswith(f"git agent decision refresh {id}")

    assert "git agent sync" in team.bot.agent("decision", "refresh", id, *AS_AGENT).text
    assert team.lead.json("inbox", "--fetch") == []
    team.bot.agent("sync", *AS_AGENT)
    (item,) = team.lead.json("inbox", "--fetch")
    assert item["commands"]["approve"] != f"git agent approve {id}"
