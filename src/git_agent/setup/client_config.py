"""Our entry in an MCP client's JSON. The text is spliced, so the rest keeps its layout."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from git_agent.records import codec
from git_agent.records.codec import Unreadable

_SERVERS, _NAME = "mcpServers", "git-agent"
_SERVER = {"command": "git", "args": ["agent", "mcp"]}
_ENTRY = json.dumps({_NAME: _SERVER})[1:-1]
_WHOLE_TABLE = f'"{_SERVERS}": {{{_ENTRY}}}'
_WHOLE_FILE = f'{{\n  "{_SERVERS}": {{\n    {_ENTRY}\n  }}\n}}\n'
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    start: int
    value: int
    end: int


def with_server(text: str) -> str:
    """An entry that is there already stays as it is, since the user may have tuned it."""
    if not text.strip():
        return _WHOLE_FILE
    root, table = _table(text)
    if table is None:
        return _inserted(text, root, _WHOLE_TABLE)
    has_entry = any(member.key == _NAME for member in _members(text, table.value))
    return text if has_entry else _inserted(text, table.value, _ENTRY)


def without_server(text: str) -> str:
    if not text.strip():
        return text
    if text.replace("\r\n", "\n") in (_WHOLE_FILE, _WHOLE_FILE.rstrip()):
        return ""
    root, table = _table(text)
    if table is None:
        return text
    if text[table.start : table.end] == _WHOLE_TABLE:
        return _removed(text, root, _SERVERS)
    return _removed(text, table.value, _NAME)


def _table(text: str) -> tuple[int, _Member | None]:
    """Where the outer object begins, and its member that lists the servers."""
    parsed = codec.parse_json(text)
    if not isinstance(parsed, dict) or not isinstance(parsed.get(_SERVERS, {}), dict):
        raise Unreadable(f"it must be a JSON object, in which {_SERVERS} is one too")
    root = text.index("{")
    return root, next((one for one in _members(text, root) if one.key == _SERVERS), None)


def _members(text: str, brace: int) -> Iterator[_Member]:
    end = brace + 1
    while text[start := _skip(text, end)] != "}":
        key, end = _DECODER.raw_decode(text, start)
        _, end = _DECODER.raw_decode(text, value := _skip(text, end))
        yield _Member(key, start, value, end)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _inserted(text: str, brace: int, member: str) -> str:
    members = list(_members(text, brace))
    if not members:
        return f"{text[: brace + 1]} {member} {text[brace + 1 :]}"
    indent, end = text[brace + 1 : members[0].start] or " ", members[-1].end
    return f"{text[:end]},{indent}{member}{text[end:]}"


def _removed(text: str, brace: int, key: str) -> str:
    members = list(_members(text, brace))
    index = next((index for index, one in enumerate(members) if one.key == key), None)
    if index is None:
        return text
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: brace + 1] + text[members[0].end :].removeprefix(" ")
