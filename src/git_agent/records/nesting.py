"""How deep a document goes, found without parsing it."""

import re
from itertools import accumulate

from git_agent import limits

_JSON_TEXT = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?|#[^\n]*+""",
    re.DOTALL,
)
_BRACKETS = re.compile(r"[][{}]")
# A dotted key nests too, and costs tomllib the square of its length.
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*+){{{limits.NESTING}}}")


def json_is_too_deep(text: str) -> bool:
    has_few_brackets = text.count("[") + text.count("{") <= limits.NESTING
    return not has_few_brackets and _is_too_deep(_JSON_TEXT.sub("", text))


def toml_is_too_deep(text: str) -> bool:
    structure = _TOML_TEXT.sub("", text)
    return _is_too_deep(structure) or _LONG_KEY.search(structure) is not None


def _is_too_deep(structure: str) -> bool:
    depths = accumulate(1 if one[0] in "[{" else -1 for one in _BRACKETS.finditer(structure))
    return any(depth > limits.NESTING for depth in depths)
