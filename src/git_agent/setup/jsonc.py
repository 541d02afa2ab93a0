"""Editing JSON with comments in place, so that the rest of the text keeps its bytes.

Removing a value undoes adding it. For that, a value that is put into an object or array that was
found empty goes on the bracket's line, after a space. Any other that a removal empties goes too.
"""

import json
import re
from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from git_agent.records import codec
from git_agent.records.codec import Unreadable
from git_agent.setup.user_files import newline_of

Keys = Sequence[str | int]
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
# The group is what gets blanked. An unclosed comment is passed over whole, and fails to parse.
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.S)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[]}}])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Dialect(Enum):
    """What a client accepts in a file."""

    JSON = ()
    COMMENTS = (_COMMENT,)
    JSONC = (_COMMENT, _TRAILING_COMMA)


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def parse(text: str, dialect: Dialect = Dialect.JSONC) -> dict[str, Any]:
    """Return the object that a text holds, which is empty for a blank text."""
    plain = _blanked(text, dialect)
    parsed = codec.parse_json(plain) if plain.strip() else {}
    if not isinstance(parsed, dict):
        raise Unreadable("it must be a JSON object")
    return parsed


def value_at(data: Any, keys: Sequence[str]) -> Any:
    """Return the value that the keys lead to, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def added(text: str, keys: Keys, value: object) -> str:
    """Return the text with a new value. A last key of -1 appends it to an array."""
    plain = _blanked(text, Dialect.JSONC)
    if not plain.strip():
        newline = newline_of(text)
        before = text.rstrip() + newline if text.strip() else ""
        return before + f"{json.dumps(_nested(keys, value), indent=2)}\n".replace("\n", newline)
    bracket = plain.index("{")
    for depth, key in enumerate(keys):
        opening, kind = ("[", "array") if key == -1 else ("{", "object")
        if plain[bracket] != opening:
            cause = f"{'.'.join(map(str, keys[:depth]))} must be a JSON {kind}"
            raise Unreadable(cause, plain.count("\n", 0, bracket) + 1)
        member = next((one for one in _members(plain, bracket) if one.key == key), None)
        if member is None:
            return _appended(text, bracket, key, _nested(keys[depth + 1 :], value))
        bracket = member.value
    return text


def removed(text: str, keys: Keys) -> str:
    """Return the text without the value that the keys lead to, which must be there."""
    plain = _blanked(text, Dialect.JSONC)
    bracket = member = plain.index("{")
    for key in keys:
        bracket, members = member, _members(plain, member)
        index = [one.key for one in members].index(key)
        member = members[index].value
    _, start, _, end = members[index]
    close, commas = _skip(plain, members[-1].end), _blanked(text, Dialect.COMMENTS)
    if len(members) == 1:
        if text[bracket + 1 : start] == " ":
            rest = text[end + 1 :] if text[end] in " ," else text[end:]
            return text[: bracket + 1] + rest
        if not (text[bracket + 1 : start] + text[end:close]).strip(", \t\r\n"):
            if len(keys) > 1:
                return removed(text, keys[:-1])
            return text[:bracket] + text[close + 1 :].lstrip()
    comma = commas.find(",", end, _skip(plain, end))
    if comma < 0 and index:
        comma = commas.index(",", members[index - 1].end)
    before, after = text[:start], text[end:]
    if comma >= end:
        after = text[end:comma] + text[comma + 1 :]
    elif comma >= 0:
        before = text[:comma] + text[comma + 1 : start]
    # What follows must not move up into a comment that runs to the end of its line.
    ends_in_comment = _blanked(f"{before.rstrip()}x", Dialect.COMMENTS)[-1] != "x"
    return (before if ends_in_comment and after[0] not in "\r\n" else before.rstrip()) + after


def _appended(text: str, bracket: int, key: str | int, value: object) -> str:
    plain, newline = _blanked(text, Dialect.JSONC), newline_of(text)
    members, label = _members(plain, bracket), "" if key == -1 else f"{json.dumps(key)}: "
    if not members:
        return f"{text[: bracket + 1]} {label}{json.dumps(value)} {text[bracket + 1 :]}"
    end = members[-1].end
    close = _skip(plain, end)
    tail = text[end:close].rstrip()
    if indent := re.search(r"\n([ \t]*)\Z", text[bracket : members[0].start]):
        step = re.search(r'^[ \t]+(?=")', plain, re.M)
        lines = f"\n{label}{json.dumps(value, indent=step[0] if step else 2)}"
        member = lines.replace("\n", newline + indent[1])
    else:
        member = f"{newline if '//' in tail else ' '}{label}{json.dumps(value)}"
    has_trailing_comma = "," in _blanked(tail, Dialect.COMMENTS)
    middle = f"{tail}{member}," if has_trailing_comma else f",{tail}{member}"
    return text[:end] + middle + text[end + len(tail) :]


def _nested(keys: Keys, value: object) -> object:
    for key in reversed(keys):
        value = [value] if key == -1 else {key: value}
    return value


def _blanked(text: str, dialect: Dialect) -> str:
    """Return the text with spaces for what the dialect adds to JSON, so that offsets still hold."""
    for pattern in dialect.value:
        text = pattern.sub(lambda it: re.sub(r"[^\n]", " ", it[0]) if it[1] else it[0], text)
    return text


def _members(plain: str, bracket: int) -> list[_Member]:
    members: list[_Member] = []
    end = bracket + 1
    while plain[start := _skip(plain, end)] not in "]}":
        key, value = len(members), start
        if plain[bracket] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value = _skip(plain, end)
        _, end = _DECODER.raw_decode(plain, value)
        members.append(_Member(key, start, value, end))
    return members


def _skip(plain: str, position: int) -> int:
    gap = _GAP.match(plain, position)
    return gap.end() if gap else position
