"""A Markdown page as headings, lines and tables, without code, comments or struck-out text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_TIGHT_HEADING = re.compile(r"^#{2,6}(?=[^\W\d])", re.M)
_STRIKE = re.compile(r"<(/?)(?:s|del|strike)>", re.I)
_KEY = r"[^\W\d][\w ()-]{0,30}?"
_FIELD = re.compile(rf"[^\w`\"']{{0,4}}({_KEY}) ?[:：] ?(.*)")
_NEXT_FIELD = re.compile(rf" [·•|] (?={_KEY}[:：])")
_LONGEST = 2_000
"""Of a line or a paragraph. What the readers look for comes at its start."""


class Line(NamedTuple):
    text: str
    links: tuple[str, ...] = ()
    depth: int = 0
    """How many lists it is inside."""
    continues: bool = False
    """Whether it carries on the paragraph of the line before."""


@dataclass
class Section:
    heading: str
    level: int
    lines: list[Line] = field(default_factory=list)
    tables: list[list[list[Line]]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return as_key(self.heading)

    @property
    def paragraphs(self) -> list[Line]:
        groups: list[list[Line]] = []
        for line in self.lines:
            if not line.continues or not groups:
                groups.append([])
            groups[-1].append(line)
        return [joined(group) for group in groups]

    def fields(self) -> Iterator[tuple[str, Line]]:
        """`Key: value` lines, and tables with the keys down the side or along the top."""
        for index, line in enumerate(self.lines):
            is_label = line.text.lower() in ("status", "date", "deciders")
            for part in [f"{line.text}:"] if is_label else _NEXT_FIELD.split(line.text):
                if found := _FIELD.fullmatch(part):
                    value = Line(found[2], line.links) if found[2] else self._value_below(index)
                    yield as_key(found[1]), value
        for table in self.tables:
            is_across = len(table) == 2 and (len(table[0]) > 2 or _are_keys(table[0]))
            pairs = zip(*table, strict=False) if is_across else (r for r in table if len(r) == 2)
            yield from ((as_key(key.text), value) for key, value in pairs)

    def _value_below(self, index: int) -> Line:
        """The list under a key or, failing that, the next line."""
        key, *below = self.lines[index : index + 20]
        items = list(takewhile(lambda line: line.depth > key.depth, below))
        lines = items or [line for line in below[:1] if not _FIELD.fullmatch(line.text)]
        return joined(lines, ", ") if lines else Line("")


def as_key(text: str) -> str:
    """`2. Decision-Makers:` is `decision makers`."""
    return " ".join(re.findall(r"[^\W\d_]+", text.replace("(s)", "s").casefold()))


def joined(lines: Sequence[Line], gap: str = " ") -> Line:
    links = tuple(link for line in lines for link in line.links)
    return Line(gap.join(line.text for line in lines)[:_LONGEST], links[:_LONGEST], lines[0].depth)


def sections_of(text: str) -> list[Section]:
    """The first holds whatever comes before any heading."""
    sections, depth = [Section("", 0)], 0
    tokens = _PARSER.parse(_TIGHT_HEADING.sub(r"\g<0> ", text))
    for opener, token in zip([None, *tokens], tokens, strict=False):
        section = sections[-1]
        if token.tag == "li":
            depth += token.nesting
        elif token.type == "table_open":
            section.tables.append([])
        elif token.type == "tr_open":
            section.tables[-1].append([])
        elif token.type == "inline" and opener:
            lines = _lines(token, depth)
            if opener.type == "heading_open" and not opener.level:
                sections.append(Section(joined(lines).text, int(opener.tag[1])))
            elif opener.tag in ("th", "td"):
                section.tables[-1][-1].append(joined(lines))
            else:
                section.lines += (line for line in lines if line.text)
    return sections


def inline(text: str) -> Line:
    return joined(_lines(_PARSER.parseInline(text)[0], 0))


def _are_keys(row: list[Line]) -> bool:
    return {as_key(cell.text) for cell in row} == {"status", "date"}


def _lines(token: Token, depth: int) -> list[Line]:
    rows: list[tuple[list[str], list[str]]] = [([], [])]
    struck = 0
    for child in token.children or ():
        words, links = rows[-1]
        html = child.content.lower() if child.type == "html_inline" else ""
        if child.tag == "s":
            struck += child.nesting
        elif tag := _STRIKE.fullmatch(html):
            struck += -1 if tag[1] else 1
        elif child.type in ("softbreak", "hardbreak") or html.startswith("<br"):
            rows.append(([], []))
        elif struck > 0 or html:
            continue
        elif child.type == "link_open":
            links.append(str(child.attrs["href"]))
        else:
            words.append(f"`{child.content}`" if child.type == "code_inline" else child.content)
    return [
        Line(" ".join("".join(words).split())[:_LONGEST], tuple(links), depth, index > 0)
        for index, (words, links) in enumerate(rows)
    ]
