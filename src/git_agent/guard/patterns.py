"""Matching the commands of a shell line against the policy's guards."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from git_agent.guard.prefilter import mentions
from git_agent.guard.shell import SimpleCommand, simple_commands
from git_agent.guard.words import Word

_QUOTES = str.maketrans("", "", "\"'")


class GuardMatch(NamedTuple):
    command: SimpleCommand
    pattern: str
    is_certain: bool
    """False where it depends on something that is known only as the line runs."""


def matches(line: str, folder: Path, patterns: Iterable[str]) -> list[GuardMatch]:
    """Return each command that a pattern covers or may cover, the certain ones first."""
    suspects = [pattern for pattern in patterns if mentions(line, pattern)]
    found = []
    for command in simple_commands(line, folder) if suspects else ():
        if _joined(command.words[:2]) == "git agent" or command.words[0].program == "git-agent":
            continue  # however wide a pattern is, the agent can ask, and use gate run
        for pattern in suspects:
            wanted, spellings = _normalized(pattern), list(_spellings(command.words))
            is_certain = any(fnmatchcase(_joined(words), wanted) for words in spellings)
            if is_certain or any(_could_expand_to(words, wanted) for words in spellings):
                found.append(GuardMatch(command, pattern, is_certain))
    return sorted(found, key=lambda match: not match.is_certain)


def _normalized(pattern: str) -> str:
    return _joined([Word(word) for word in pattern.split() or [""]])


def _joined(words: Sequence[Word]) -> str:
    return " ".join([words[0].program, *(word.text for word in words[1:])]).translate(_QUOTES)


def _spellings(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Yield a command, and then the same without the options before its subcommand.

    Nothing says which options take a value, so `kubectl -n prod delete` is read in both ways.
    """
    yield words
    may_be_value = False
    for index, word in enumerate(words[1:], 1):
        if word.text.startswith("-"):
            may_be_value = "=" not in word.text
            continue
        # After an option, an expansion is taken for its value, as in `git -C "$dir" status`.
        if index > 1 and not (may_be_value and word.expands):
            yield [words[0], *words[index:]]
        if not may_be_value:
            return
        may_be_value = False


def _could_expand_to(words: Sequence[Word], pattern: str) -> bool:
    """Return whether the text before a command's first expansion agrees with the pattern."""
    known = []
    for word in [Word(words[0].program, words[0].expands), *words[1:]]:
        known.append(word.known_start)
        if word.known_start != word.text:
            start, fixed = " ".join(known), re.split(r"[*?[]", pattern)[0]
            return fixed.startswith(start) or (fixed != pattern and start.startswith(fixed))
    return False
