"""Escape users' text for the Markdown that we write."""

import re

from git_agent.text import one_line, printable

_MARKUP = re.compile(r"[][\\`*<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?=[-+#=])|^\d+(?=[.)])")


def inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def unescaped(text: str) -> str:
    """Return the text without the backslashes that `inline` puts in."""
    return re.sub(r"\\([][\\`*<>|~&$_])", r"\1", text)


def paragraphs(text: str) -> str:
    lines = (inline(line) for line in printable(text.strip()).split("\n"))
    return "\n".join(_BLOCK_START.sub(r"\g<0>\\", line) for line in lines)


def code_span(text: str) -> str:
    flat = printable(text).replace("\n", "\\n")
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}" if len(fence) > 1 else f"`{flat}`"
