"""The commands that our messages name exist, with those options and the arguments they need."""

import ast
import re
import shlex
from itertools import takewhile
from pathlib import Path

import click

import git_agent
from git_agent.cli.main import root
from support.command_lines import missing_parameters, subcommand, unknown_words

SOURCES = sorted(Path(git_agent.__file__).parent.rglob("*.py"))
VALUE = "VALUE"
# These words after `git agent` go on with the sentence, and are not typed.
PROSE = {
    "adds",
    "asks",
    "cannot",
    "command",
    "contracts",
    "from",
    "is",
    "pipeline",
    "refuses",
    "to",
    "wrote",
}


def text_of(node):
    """Return a string's text, with VALUE for each part that is worked out at run time."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(text_of, parts))
    return VALUE


def calls_in(tree):
    """Yield the words of each `command(...)` that spells its subcommand out, and if that is all."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("command"), [ast.Constant(), *_] as arguments):
                words = list(map(text_of, arguments))
                if not is_open_ended(words):
                    yield words, not any(isinstance(one, ast.Starred) for one in arguments)


def sentences_in(tree):
    """Yield what follows `git agent` in each string, up to the end of the clause."""
    pieces = {
        part for one in ast.walk(tree) if isinstance(one, ast.JoinedStr) for part in one.values
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in pieces:
            for line in re.findall(r"\bgit agent (?=([a-z][^\n,.;:`]*))", text_of(node)):
                words = list(takewhile(lambda word: word not in PROSE, line.split()))
                if words and not is_open_ended(words):
                    yield " ".join(words)


def is_open_ended(words):
    """Return whether the subcommand itself is worked out at run time."""
    return words[1:2] == [VALUE] and isinstance(subcommand(root, words[0]), click.Group)


def faults_in(source):
    tree = ast.parse(source)
    faults = {line: unknown_words(line) for line in sentences_in(tree)}
    for words, is_whole in calls_in(tree):
        line = shlex.join(words)
        faults[line] = unknown_words(line) or (missing_parameters(words) if is_whole else [])
    return {line: words for line, words in faults.items() if words}


def test_a_wrong_hint_is_noticed():
    assert faults_in('f"or: git agent submit {id} --force, and go on"') == {
        "submit VALUE --force": ["--force"]
    }
    assert faults_in('command("milestone", "finish", id)') == {"milestone finish VALUE": ["finish"]}
    assert faults_in('command("decision", "supersede", id)') == {"decision supersede VALUE": ["by"]}
    assert faults_in('command("show")') == {"show": ["id"]}


def test_every_command_in_a_message_can_be_typed():
    faults = {str(path): found for path in SOURCES if (found := faults_in(path.read_text()))}
    assert faults == {}
