"""Check a `git agent` line from a page or a message against the real commands."""

import re

import click

from git_agent.cli.main import root


def subcommand(group, name):
    return group.get_command(click.Context(group), name)


def unknown_words(line):
    """Return the words of a command line, less `git agent`, that name no command or option."""
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", line)
    command, words = root, re.split(r" (?:--|#|&&|\|\|?)(?: |$)", unquoted)[0].split()
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if (command := subcommand(command, words[0])) is None:
            return words[:1]
        del words[0]
    known = {"-h", "--help"} | {name for one in command.params for name in one.opts}
    known |= {name for one in command.params for name in one.secondary_opts}
    options = re.findall(r"(?<![^\s\[])--?[a-z][a-z-]*", " ".join(words))
    return [option for option in options if option not in known]


def missing_parameters(words):
    """Return the required arguments and options that these words, less `git agent`, leave out."""
    command, words = root, list(words)
    while isinstance(command, click.Group) and not words[0].startswith("-"):
        command = subcommand(command, words.pop(0))
    if {"-h", "--help"} & set(words):
        return []
    given, _, _ = command.make_parser(click.Context(command)).parse_args(words)
    required = [one.name for one in command.params if one.required]
    return [name for name in required if not isinstance(given.get(name), str | tuple | list)]
