"""A quick test of whether a shell line may be guarded. It errs only toward "may be".

This runs before every command of an agent. Importing subprocess, pathlib, typing or tomllib would
each cost a good part of the time allowed, so it does without them.
"""

import os
import re
from contextlib import suppress

from git_agent.git.spawn import committed_policies
from git_agent.limits import RECORD_BYTES
from git_agent.names import POLICY

_ITEM = r"""#[^\n]*+|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+'"""
_RARE_TOML = ('"""', "'''", "\\u", "\\U", "\\x")
_UNQUOTE = str.maketrans("", "", "\"'\\")
_EXPANSIONS = frozenset("$`{*?[")


def suspected_patterns(top: str, line: str) -> set[str]:
    """Return the patterns that the line mentions, from any policy that could govern a work tree."""
    return {pattern for pattern in patterns_in(_policies(top)) if mentions(line, pattern)}


def patterns_in(policy: str) -> list[str]:
    """Return the strings of every `commands` array, even where the TOML is broken."""
    if "commands" not in policy.lower() and "\\" not in policy:
        return []
    if any(form in policy for form in _RARE_TOML):
        return ["*"]
    arrays = re.findall(rf"""(?i:commands)["']?[ \t]*=((?:[\s,[]|{_ITEM})*+)""", policy)
    items = [item[1:-1] for array in arrays for item in re.findall(_ITEM, array) if item[0] != "#"]
    # Only a TOML parser knows what an escape stands for.
    return [re.sub(r"\\.*", "*", item) for item in items]


def mentions(line: str, pattern: str) -> bool:
    """Return whether a line has all of a pattern's words, or one with an expansion beside it."""
    if "$'" in line and "\\" in line.partition("$'")[2]:
        return True  # $'\x74' can spell anything
    text = line.replace("\\\n", "").replace("$'", "").replace('$"', "").translate(_UNQUOTE).lower()
    pieces = _literal_pieces(pattern)
    if all(piece in text for piece in pieces):
        return True
    words = text.split()
    return len(pieces) > 1 and any(
        (first.endswith(pieces[0]) and not _EXPANSIONS.isdisjoint(second))
        or (second.startswith(pieces[1]) and not _EXPANSIONS.isdisjoint(first))
        for first, second in zip(words, words[1:], strict=False)  # noqa: RUF007
    )


def _literal_pieces(pattern: str) -> list[str]:
    program, _, arguments = " ".join(pattern.split()).partition(" ")
    text = f"{program.rpartition('/')[2]} {arguments}".partition("[")[0].partition("\\")[0]
    return text.translate(_UNQUOTE).lower().replace("*", " ").replace("?", " ").split()


def _policies(top: str) -> str:
    """Return the policies as one text. The work tree's keeps a line suspect if git itself fails."""
    texts = []
    with suppress(OSError):
        texts.append(committed_policies(top))
    with suppress(OSError), open(f"{top}/{POLICY}", "rb") as file:
        texts.append(os.fsdecode(file.read(RECORD_BYTES)))
    return "\0".join(texts)
