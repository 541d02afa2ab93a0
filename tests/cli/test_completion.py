"""Completion, in the shells themselves where they are installed."""

import os
import pty
import select
import shlex
import subprocess

import pytest

from support.prepared import built_once
from support.process import needs, run_program
from support.repos import Repo


@pytest.fixture
@built_once
def busy(repo):
    repo.ask("D-queue")
    repo.mission("M-x", milestones=1, activate=False)
    return repo


def offered(repo, *words):
    return [line.split("\t")[0] for line in repo.agent("complete", "--", *words).out.splitlines()]


def test_commands_options_choices_and_ids_of_the_right_kind_are_offered(busy):
    assert offered(busy, "mis") == ["mission"]
    assert offered(busy, "hooks", "install", "--se") == ["--server"]
    assert offered(busy, "completion", "z") == ["zsh"]
    assert offered(busy, "mission", "create", "--from", "") == [":file"]
    assert offered(busy, "decision", "approve", "") == ["D-queue"]
    assert offered(busy, "milestone", "start", "m") == ["M-x/MS-001"]
    assert offered(busy, "show", "") == ["D-queue", "M-x", "M-x/MS-001"]


def test_outside_a_repository_there_are_no_ids_and_no_error(home):
    assert offered(Repo(home), "show", "") == []


@pytest.mark.parametrize("program", ["git agent", "git -C . agent", "git-agent"])
def test_bash(busy, program):
    needs("bash")
    script = f"""
        eval "$(git agent completion bash)"
        COMP_WORDS=({program} decision approve D-q) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _git_agent; echo "${{COMPREPLY[@]}}"
    """
    assert run_program(["bash", "-c", script], busy.path).out == "D-queue \n"


@pytest.mark.parametrize("program", ["git agent", "git-agent"])
def test_fish(busy, program):
    needs("fish")
    line = shlex.quote(f"{program} decision approve D-q")
    script = f"git agent completion fish | source; complete --do-complete {line}"
    assert run_program(["fish", "-c", script], busy.path).out == "D-queue\n"


def test_zsh(busy, home):
    needs("zsh")
    setup = 'autoload compinit; compinit -u; eval "$(git agent completion zsh)"; unsetopt beep\n'
    (home / ".zshrc").write_text(setup)
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(["zsh", "-di"], cwd=busy.path, start_new_session=True, **streams) as zsh:
        os.write(keyboard, b"git agent decision canc\tD-q\t\ngit-agent mission canc\tM\t\nexit\n")
        while zsh.poll() is None:
            if select.select([keyboard], [], [], 0.1)[0]:
                os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert [busy.state_of(id) for id in ("D-queue", "M-x")] == ["canceled", "canceled"]
