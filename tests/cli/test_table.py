"""The table of commands, which lets a run import only the command that it needs."""

import sys

import pytest

from git_agent.cli.table import COMMANDS
from git_agent.mcp.tools import tools_of
from support.process import run_program


def test_each_entry_has_its_command_s_name_and_summary():
    loaded = [entry.load() for entry in COMMANDS.values()]
    listed = [(name, entry.summary) for name, entry in COMMANDS.items()]
    assert listed == [(command.name, command.get_short_help_str(1000)) for command in loaded]


def test_each_entry_says_whether_its_command_has_tools():
    marked = {name for name, entry in COMMANDS.items() if entry.has_tools}
    assert marked == {name for name, entry in COMMANDS.items() if any(tools_of([entry.load()]))}


@pytest.mark.parametrize(("words", "exit_code"), [("-h", 0), ("--bad", 2), ("list --bad", 2)])
def test_help_and_usage_errors_load_no_records(tmp_path, words, exit_code):
    python = [sys.executable, "-X", "importtime", "-m", "git_agent"]
    report = run_program([*python, *words.split()], tmp_path).expect(exit_code).err
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in imported
    assert "pydantic" not in imported
