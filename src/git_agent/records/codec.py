"""Turn bytes into models and back, with errors that name the line."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, TypeVar

from pydantic import ValidationError

from git_agent import limits
from git_agent.records.model import ID_TAIL, Model
from git_agent.text import clip

M = TypeVar("M", bound=Model)
_LONGEST_KEY = 200
_SLIPS: dict[str | tuple[str, ...], str] = {
    "<<<<<<<": "a merge conflict is left in it",
    "```": "a Markdown fence is left around it",
    ("//", "/*", "#"): "it cannot hold a comment",
}
_TOO_DEEP = f"it nests deeper than {limits.NESTING} levels"


class Unreadable(Exception):
    """A file's content is not what its path calls for."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


class TooLarge(Unreadable):
    @classmethod
    def of_size(cls, size: int) -> "TooLarge":
        return cls(f"it holds {size:,} bytes, and the limit is {limits.RECORD_BYTES:,}")


class NewerFormat(Unreadable):
    pass


def decode(data: bytes) -> str:
    if len(data) > limits.RECORD_BYTES:
        raise TooLarge.of_size(len(data))
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable("it is not UTF-8 text; save it as UTF-8", line) from None


def parse_json(text: str) -> Any:
    if json_is_too_deep(text):
        raise TooLarge(_TOO_DEEP)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise _broken_json(text, error) from None
    except _RepeatedKey as error:
        key = str(error)
        raise Unreadable(
            f"the key {clip(key, 100)!r} appears twice", line_of(text, [key, key])
        ) from None
    except ValueError as error:
        raise Unreadable(f"broken JSON: {error}") from None


def parse_toml(text: str) -> dict[str, Any]:
    import tomllib  # only commands that need the policy pay for it

    if toml_is_too_deep(text):
        raise TooLarge(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise Unreadable(f"broken TOML: {error}", int(line[1]) if line else 1) from None


def validate(model: type[M], data: Any, text: str) -> M:
    """Turn parsed data into a model; `text` is only searched for the line of an error."""
    newest = model.newest_version
    for key in ("schema_version", "format"):
        version = data.get(key) if isinstance(data, dict) else None
        if isinstance(version, int) and version > newest:
            cause = f"it is in format version {version}, and this git-agent reads {newest}"
            raise NewerFormat(cause, line_of(text, [key]))
    try:
        return model.model_validate(data)
    except ValidationError as error:
        cause, location = explain(error)
        raise Unreadable(cause, line_of(text, _keys_passed(data, location))) from None


def explain(error: ValidationError) -> tuple[str, tuple[int | str, ...]]:
    """Return the most useful validation problem in plain words, and where it is."""
    problems = error.errors(include_url=False)
    # A mistyped key is both unknown and missing, and only the unknown one has a line.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    field = clip(".".join(map(str, problem["loc"])), 200)
    if problem["type"] == "extra_forbidden":
        return f"unknown key {field}", problem["loc"]
    cause = clip(problem["msg"].removeprefix("Value error, "), 400)
    if (pattern := problem.get("ctx", {}).get("pattern", "")).endswith(f"{ID_TAIL}$"):
        form = f"{pattern[1:].partition('-')[0]}- and a letter or digit, then those or . _ -"
        cause = f"{clip(problem['input'], 120)!r} is not an id, which is {form}"
    elif problem["type"] == "too_long":
        cause = "it holds {actual_length}, and may hold at most {max_length}"
        cause = cause.format_map(problem["ctx"])
    elif problem["type"] == "model_type":
        cause = "should be an object with keys"
    return (f"{field}: {cause}" if field else cause), problem["loc"]


def dump(model: Model) -> bytes:
    return (json.dumps(model.as_json(), indent=2, ensure_ascii=False) + "\n").encode()


def line_of(text: str, keys: Iterable[str]) -> int:
    """Return the line reached by finding each key after the one before it, in JSON or TOML."""
    found_at = start = 0
    for key in keys:
        name = re.escape(key[:_LONGEST_KEY])
        pattern = rf'(?<!\\)"{name}"[ \t]*[:=]|^[ \t[]*+{name}[ \t]*[]=]'
        if not (found := re.compile(pattern, re.I | re.M).search(text, start)):
            break
        found_at, start = found.span()
    return text.count("\n", 0, found_at) + 1


def _broken_json(text: str, error: json.JSONDecodeError) -> Unreadable:
    """Name the usual mistakes in JSON, since the parser says only what it expected."""
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return Unreadable("broken JSON: a comma after the last item", before.count("\n") + 1)
    slips = (name for start, name in _SLIPS.items() if rest.startswith(start))
    cause = next(slips, error.msg) if text.strip() else "the file is empty"
    return Unreadable(f"broken JSON: {cause}", error.lineno)


def _keys_passed(data: Any, location: tuple[int | str, ...]) -> list[str]:
    """Return the keys on the way to a location, once more for each earlier item with them."""
    keys: list[str] = []
    earlier: list[Any] = []
    for part in location:
        if isinstance(part, int) and isinstance(data, list):
            earlier, data = data[:part], data[part]
        elif isinstance(data, dict):
            # A missing key has no line, so its object's first key stands for it.
            key = str(part).lower()
            key = key if key in _lowered(data) else next(iter(_lowered(data)), key)
            keys += [key] * (1 + sum(key in _lowered(item) for item in earlier))
            earlier, data = [], _lowered(data).get(key)
    return keys


def _lowered(data: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in data.items()} if isinstance(data, dict) else {}


class _RepeatedKey(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key. Parsers differ on which wins, so a reviewer could be misled."""
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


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
