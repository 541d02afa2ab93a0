"""The YAML block at the top of a page."""

import re

import yaml

from git_agent import limits
from git_agent.importing.page import Line, as_key, inline

_BLOCK = re.compile(r"\s*+---[ \t]*\n(.{0,16000}?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_ENTRY = re.compile(r"^([\w -]+):(.*)$", re.M)


def split(text: str) -> tuple[list[tuple[str, Line]], str]:
    """The block's fields, and the rest of the page."""
    text = text.replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    block = _BLOCK.match(text)
    entries = _entries(block[1]) if block else []
    if not block or not entries:
        return [], text
    return [(as_key(key), inline(value)) for key, value in entries], text[block.end() :]


def _entries(block: str) -> list[tuple[str, str]]:
    """Templates put braces, links and colons there, so it is often not quite YAML."""
    try:
        is_shallow = block.count("[") + block.count("{") <= limits.NESTING
        # Nodes, not values: nothing is constructed, no alias is expanded, and repeated keys stay.
        node = yaml.compose(block, yaml.BaseLoader) if is_shallow else None
    except (yaml.YAMLError, RecursionError):
        node = None
    if not isinstance(node, yaml.MappingNode):
        return [(key, value.strip().strip("\"'")) for key, value in _ENTRY.findall(block)]
    return [(_flat(key), _flat(value)) for key, value in node.value]


def _flat(node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode):
        return str(node.value)
    # `{accepted}` is a mapping to YAML.
    items = (part for item in node.value for part in (item if type(item) is tuple else [item]))
    words = (item.value for item in items if isinstance(item, yaml.ScalarNode) and item.value)
    return ", ".join(words)[: limits.MESSAGE_BYTES // 100]
