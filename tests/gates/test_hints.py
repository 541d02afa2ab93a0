"""The command that a shut gate prints is typed as it stands, and its approval opens the gate."""

import re
import shlex

import pytest

from support.repos import AGENT

pytest_plugins = ["support.guarded"]


def ask_and_approve(project, said):
    words = shlex.split(re.search(r"git agent (ask .*)", said)[1])
    project.agent(*words, "--no-wait", "--id", "D-hint", "--as", AGENT)
    project.agent("approve", "D-hint", "--key", project.ana.private)


@pytest.mark.parametrize(
    "subject",
    [
        ("--action", "destructive", "--resource", "the db"),
        ("--release", "v1"),
        ("--proposal", "src/a.py"),
    ],
    ids=lambda subject: subject[0],
)
def test_the_hint_of_gate_check(guarded, subject):
    ask_and_approve(guarded, guarded.agent("gate", "check", *subject, code=1).text)
    guarded.agent("sync")
    guarded.push("main")
    guarded.agent("gate", "check", *subject)


def test_the_hint_of_verify_for_a_tag(guarded):
    guarded.server.git("tag", "v1", "main")
    guarded.commit_file("notes.md", "After the tag.\n")
    guarded.git("fetch", "--quiet", "--tags")
    ask_and_approve(guarded, guarded.agent("verify", "--gates", code=1).text)
    guarded.push("main")
    guarded.agent("verify", "--gates")
