"""A document's headings, lines and tables, whichever markup it was written in.

Code, comments and struck-out text are left out, so that none is taken for a statement.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from git_agent.importer.vocabulary import FIELDS, as_key, topic_of
from git_agent.text import clip

_KEY = r"[^\W\d][\w ()（）/-]{0,30}?"
_FIELD = re.compile(rf"[^\w`\"']{{0,4}}({_KEY}) ?[:：] ?(.*)")
_NEXT_FIELD = re.compile(rf" [·•|] (?={_KEY}[:：])")
LONGEST = 2_000
"""The characters that are kept of a line or a paragraph."""


class Line(NamedTuple):
    text: str
    links: tuple[str, ...] = ()
    depth: int = 0
    """How many lists it is inside."""
    continues: bool = False
    """Whether it carries on the paragraph of the line before."""


Table = list[list[Line]]


@dataclass(eq=False)
class DocumentSection:
    """A heading and the text up to the next one. A document's first section has no heading."""

    heading: str
    level: int
    lines: list[Line] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    @property
    def name(self) -> str:
        return as_key(self.heading)

    @cached_property
    def topic(self) -> str | None:
        return topic_of(self.heading)

    @property
    def paragraphs(self) -> list[Line]:
        groups: list[list[Line]] = []
        for line in self.lines:
            if not line.continues or not groups:
                groups.append([])
            groups[-1].append(line)
        return [joined(group) for group in groups]

    def fields(self) -> Iterator[tuple[str, Line]]:
        """Yield the label and value of each `Key: value` line, and of each field in a table."""
        for index, line in enumerate(self.lines):
            if self._is_label(index):
                yield line.text, self._value_below(index)
            for part in _NEXT_FIELD.split(line.text):
                if found := _FIELD.fullmatch(part):
                    value = Line(found[2], line.links) if found[2] else self._value_below(index)
                    yield found[1], value
        for table in self.tables:
            yield from ((key.text, value) for key, value in _pairs(table))

    def _is_label(self, index: int) -> bool:
        """Tell a field's name on a line of its own from an entry in a table of contents."""
        line, *below = self.lines[index : index + 2]
        if line.links or re.search("[:：]", line.text) or topic_of(line.text) not in FIELDS:
            return False
        return bool(below) and topic_of(below[0].text) is None

    def _value_below(self, index: int) -> Line:
        """Return the list under a key or, failing that, the next line."""
        key, *below = self.lines[index : index + 20]
        items = list(takewhile(lambda line: line.depth > key.depth, below))
        lines = items or [line for line in below[:1] if not _FIELD.fullmatch(line.text)]
        return joined(lines, ", ") if lines else Line("")


class ParsedDocument(NamedTuple):
    metadata: list[tuple[str, Line]]
    """The labels and values of its front matter or attributes."""
    sections: list[DocumentSection]


def joined(lines: Sequence[Line], gap: str = " ") -> Line:
    links = tuple(link for line in lines for link in line.links)
    text = clip(gap.join(line.text for line in lines), LONGEST)
    return Line(text, links[:LONGEST], lines[0].depth)


def subsections(sections: Sequence[DocumentSection], index: int) -> list[DocumentSection]:
    """Return the sections, at any depth, inside the one at `index`."""
    following = (sections[position] for position in range(index + 1, len(sections)))
    return list(takewhile(lambda one: one.level > sections[index].level, following))


def _pairs(table: Table) -> Iterator[tuple[Line, Line]]:
    """Yield each key and value, whether the keys run along the top or down the side."""
    head, *rows = table or [[]]
    topics = [topic_of(cell.text) for cell in head]
    is_key = [topic in FIELDS for topic in topics]
    is_side_keyed = any(row and topic_of(row[0].text) in FIELDS for row in rows)
    is_across = all(is_key) or (len(head) > 2 and (any(is_key[1::2]) or not is_side_keyed))
    if len(rows) > 1 and {"status", "date"} <= set(topics[:3]) and all(is_key[:2]):
        # A history: the date goes with each status, so that the latest can be told.
        status, date = topics.index("status"), topics.index("date")
        whole = (row for row in rows if len(row) == len(head))
        yield from ((head[status], joined([row[date], row[status]])) for row in whole)
    elif len(rows) == 1 and is_across and topics[:1] != ["links"]:
        yield from zip(head, rows[0], strict=False)
    else:
        for row in (row for row in table if len(row) == 2 or is_side_keyed):
            yield from zip(row[::2], row[1::2], strict=False)
