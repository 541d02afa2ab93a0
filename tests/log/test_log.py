"""`log` and `list`."""

import os
import subprocess
import sys

import pytest

from support import by_hand
from support.prepared import prepared
from support.repos import AGENT


def three_days(repo):
    def on(day, *command):
        repo.agent(*command, env={"GIT_AUTHOR_DATE": f"2026-03-0{day}T15:00:00Z"})

    gate = ("--action", "architecture", "--resource", "queue")
    on(1, "decision", "request", "用 Postgres 吗？", *gate, "--id", "D-1", "--as", AGENT)
    repo.git("tag", "asked")
    on(2, "decision", "approve", "D-1")
    on(3, "mission", "create", "Move", "--milestone", "A", "--milestone", "B", "--id", "M-x")
    on(3, "contract", "add", "M-x", "It ships")
    on(3, "decision", "request", "Where?", *gate, "--id", "D-2", "--mission", "M-x")


@pytest.fixture
def busy(tmp_path):
    return prepared(three_days, tmp_path)


MISSION = "M-x:draft M-x:draft M-x/MS-001:planned M-x/MS-002:planned"


@pytest.mark.parametrize(
    "arguments, steps",
    [
        ("", f"D-2:open {MISSION} D-1:approved D-1:open"),
        ("d-1", "D-1:approved D-1:open"),
        ("M-x", MISSION),
        ("M-x/2", "M-x/MS-002:planned"),
        ("--mission x", f"D-2:open {MISSION}"),
        ("--kind milestones", "M-x/MS-001:planned M-x/MS-002:planned"),
        ("--actor BUILDER", "D-1:open"),
        ("--status Draft,approved", "M-x:draft D-1:approved"),
        ("-n 2", "D-2:open M-x:draft"),
        ("asked", "D-1:open"),
        ("D-1 asked..", "D-1:approved"),
        ("asked..HEAD D-1", "D-1:approved"),
        ("HEAD..HEAD", ""),
        ("--since 2026-03-02 --until 2026-03-02", "D-1:approved"),
        ("--until 2026-03-02T14:59Z", "D-1:open"),
    ],
)
def test_the_log_is_filtered(busy, arguments, steps):
    lines = busy.json("log", *arguments.split())
    assert [f"{line['id']}:{line['to']}" for line in lines] == steps.split()


def test_a_line_of_the_log_in_each_form(busy):
    commit = busy.rev("asked")
    step = f"D-1 new -> open by {AGENT}  用 Postgres 吗？"
    assert busy.agent("log", "asked", "--oneline").out == f"{commit[:7]} {step}\n"
    assert busy.agent("log", "asked").out == (
        f"{commit[:7]} 2026-03-01 15:00 +0000 chore(decision): request D-1\n    {step}\n"
    )
    assert busy.json("log", "asked") == [
        {
            "commit": commit,
            "time": "2026-03-01T15:00:00Z",
            "kind": "decision",
            "id": "D-1",
            "from": "new",
            "to": "open",
            "actor": AGENT,
            "inferred": False,
        }
    ]


def test_the_record_that_a_commit_is_about_comes_first(repo):
    repo.mission()
    repo.agent("mission", "block", "M-x", "-m", "Where?")
    assert [one["kind"] for one in repo.json("log", "HEAD^..")] == [
        "mission",
        "decision",
        "waitpoint",
    ]


def test_colour_follows_gits_settings(busy):
    assert "\x1b[" not in busy.agent("log").out
    busy.git("config", "color.ui", "always")
    assert "\x1b[" in busy.agent("log").out
    assert "\x1b[" not in busy.agent("log", "--json").out
    busy.git("config", "color.agent", "never")
    assert "\x1b[" not in busy.agent("log").out


def test_a_terminal_gets_gits_pager(busy, tmp_path):
    def paged():
        copy.write_text("")
        screen, terminal = os.openpty()
        command = [sys.executable, "-m", "git_agent", "log", "asked"]
        subprocess.run(command, cwd=busy.path, stdout=terminal, check=True)
        os.close(screen)
        os.close(terminal)
        return copy.read_text(encoding="utf-8")

    copy = tmp_path / "paged"
    busy.git("config", "core.pager", f"cat > {copy}")
    assert "用 Postgres 吗？" in paged()
    busy.git("config", "pager.agent", "off")
    assert paged() == ""


def test_list_and_show_read_any_commit(busy):
    assert busy.agent("list", "decisions").out == (
        "D-1  approved (unsigned)  用 Postgres 吗？\nD-2  open                 Where?\n"
    )
    assert [one["decision_id"] for one in busy.json("list", "--status", "open")] == ["D-2"]
    assert [one["status"] for one in busy.json("list", "--at", "asked")] == ["open"]
    assert busy.json("show", "D-1", "--at", "asked")["status"] == "open"


def test_list_warns_of_an_illegal_change_and_does_not_show_it(busy):
    busy.approve_by_hand("D-2")
    busy.write(by_hand.decision("D-3"), "{")
    busy.commit()
    listed = busy.agent("list", "decisions", "--json")
    assert [one["status"] for one in listed.json] == ["approved", "open"]
    assert listed.rules == {"self-approval", "unreadable"}
