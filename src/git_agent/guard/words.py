"""The words of a shell command, with their quoting removed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node


class Word(NamedTuple):
    text: str
    expands: bool = False
    """Whether it holds a variable, a substitution or a glob. Those stay in `text` as typed."""

    @property
    def program(self) -> str:
        """The name of the program that it runs. macOS finds one in any letter case."""
        return self.text.rpartition("/")[2].lower()

    @property
    def known_start(self) -> str:
        return re.split(r"[$`*?[{<)]", self.text)[0] if self.expands else self.text


UNKNOWN = Word("$unknown", expands=True)
"""Stands for words that come from standard input, or that the parser could not read."""


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def word_of(node: Node) -> Word:
    """Return what the shell makes of one argument."""
    text = source_of(node)
    match node.type:
        case "word" | "number" | "variable_name" | "=" | "==":
            is_glob = re.search(r"(?<!\\)[*?[{]", text) is not None
            return Word(re.sub(r"\\(.)", r"\1", text), is_glob)
        case "raw_string":
            return Word(text[1:-1])
        case "ansi_c_string":
            return Word(text[2:-1].encode().decode("unicode_escape", "replace"))
        case "string":
            inner = re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])
            return Word(inner, any(part.type != "string_content" for part in node.named_children))
        case "command_name" | "concatenation" | "translated_string":
            return concatenated(map(word_of, node.named_children))
    return Word(text, expands=True)


def concatenated(parts: Iterable[Word], separator: str = "") -> Word:
    words = list(parts)
    return Word(separator.join(word.text for word in words), any(word.expands for word in words))
