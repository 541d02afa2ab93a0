"""One architecture decision record, in the style of Nygard, MADR or log4brains."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import PurePosixPath

from git_agent.importing import front_matter
from git_agent.importing.adr_banners import banners_in, is_a_blank_field, tags_in
from git_agent.importing.adr_options import options_in
from git_agent.importing.adr_status import SUPERSEDED_BY, SUPERSEDES, Status, status_of
from git_agent.importing.page import Line, Section, as_key, joined, sections_of
from git_agent.text import clip

_STATUS = ("status", "state", "current status", "decision status", "statut", "estado", "状态")
_DATE = ("date", "decision date", "decided", "decided on", "created", "datum", "fecha", "日期")
_DECIDERS: tuple[str, ...] = (
    "deciders",
    "decider",
    "decision makers",
    "decision maker",
    "decided by",
)
_DECIDERS += ("approved by", "approvers")
_AUTHORS = ("author", "authors", "proposed by")
_OUTCOME = ("decision outcome", "decision", "decisions", "the decision", "outcome", "决策", "决定")
_HEADER = ("metadata", "meta", "title", *_STATUS, *_DATE, *_DECIDERS, *_AUTHORS)
_GENERIC = ("adr", "decision record", "architecture decision record")
_LINKS = ("links", "more information", "related", "related decisions", "references")
_NUMBER = re.compile(r"(?:[a-z]{2,4}[-_ ]?)?(\d{1,9})(?!\d)", re.I)
_TITLE_NUMBER = re.compile(
    r"^\[?(?:(?:ADR|decision)[-_ #]*\d+\]?\s*[-–—:：.]*|\d+(?:[.:)]| [-–—])(?!\d)|0\d+ |ADR:)\s*",
    re.I,
)
_ANCHOR = re.compile(r" \{#[^{} ]*\}$")
_FRONT_PAGES = ("readme", "index")
_NOT_RECORDS = re.compile(
    r"(?:(?:m?adr|n+|x+|decision|record|architecture) )*"
    r"(?:templates?(?: bare| minimal| short| full| long)*|readme|index|toc|summary|changelog)"
)
_PLACEHOLDER = re.compile(r"\{.*\}|\[.*\]|<.*>|title|short title.*", re.I)


@dataclass(frozen=True)
class Adr:
    path: str
    matter: Sequence[tuple[str, Line]]
    sections: Sequence[Section]

    @classmethod
    def parse(cls, path: str, text: str) -> "Adr":
        matter, body = front_matter.split(text)
        return cls(path, matter, sections_of(body))

    @cached_property
    def name(self) -> str:
        """The file's, or its folder's where each ADR has a folder."""
        path = PurePosixPath(self.path)
        has_folder = path.stem.lower() in _FRONT_PAGES and _NUMBER.match(path.parent.name)
        return path.parent.name if has_folder else path.stem

    @property
    def number(self) -> int | None:
        found = _NUMBER.match(self.name)
        return int(found[1]) if found else None

    @cached_property
    def title(self) -> str:
        heading = _ANCHOR.sub("", self._top.heading) if self._top else ""
        heading = "" if as_key(heading) in _GENERIC and self._value(["title"]) else heading
        named = (_TITLE_NUMBER.sub("", text) for text in (heading, self._value(["title"])))
        return clip(next(filter(None, named), self.name), 300)

    def why_not_a_record(self, top_folder: str) -> str | None:
        folders = PurePosixPath(self.path.lower()).parent.parts
        if _NOT_RECORDS.fullmatch(as_key(self.name)) or {"template", "templates"} & set(folders):
            return "a template or an index"
        if _PLACEHOLDER.fullmatch(self.title) and self.status.note:
            return "a template that is not filled in"
        names = {section.name for section in self.sections}
        has_context = any(name.startswith("context") for name in names)
        is_filed = re.search(r"\badrs?\b|decision", (top_folder.lower(), *folders)[-1])
        signs = (self.number is not None, self.status_lines, names & set(_OUTCOME), has_context)
        is_one = sum(map(bool, signs)) >= 2 or bool(is_filed and any(signs))
        return None if is_one else "it does not read like an ADR"

    @cached_property
    def status_lines(self) -> list[Line]:
        """With a banner or a tag in the title, which is often put above an older status."""
        top = [line for section in self._header for line in _statements(section)]
        lines = (*self._values(_STATUS), *banners_in(top), *self.successors, *tags_in(self.title))
        return [line for line in dict.fromkeys(lines) if not is_a_blank_field(line)]

    @cached_property
    def status(self) -> Status:
        return status_of(self.status_lines)

    @property
    def successors(self) -> list[Line]:
        keyed = self._values(("superseded by", "superceded by", "replaced by"))
        named = [
            line._replace(text=f"Superseded by {line.text}")
            for line in keyed
            if line.links or re.search(r"\d", line.text)
        ]
        return named + [line for line in self._links if SUPERSEDED_BY.match(line.text)]

    @property
    def predecessors(self) -> list[Line]:
        keyed = self._values(("supersedes", "supercedes", "replaces"))
        named = [line._replace(text=f"Supersedes {line.text}") for line in keyed]
        top = [line for section in self._header for line in section.lines]
        opening = [line for line in (*top, *self._links) if SUPERSEDES.match(line.text)]
        return named + opening + [one for one in self.status_lines if SUPERSEDES.search(one.text)]

    @property
    def date(self) -> str:
        return self._value(_DATE)

    @property
    def deciders(self) -> str:
        return self._people(_DECIDERS)

    @property
    def authors(self) -> str:
        return self._people(_AUTHORS)

    @property
    def options(self) -> list[str]:
        return options_in(self.sections)

    @property
    def outcome(self) -> str:
        """The first paragraph of the decision, with the list that it leads into."""
        for section in self.sections:
            if section.name in _OUTCOME and section.lines:
                first, *rest = section.paragraphs
                items = (f"- {line.text}" for line in takewhile(lambda line: line.depth, rest))
                return clip("\n".join([first.text, *items]), 1_000)
        return ""

    @cached_property
    def _top(self) -> Section | None:
        first = next(iter(self.sections[1:]), None)
        is_part = first and as_key(first.heading.partition(":")[0]) in (*_HEADER, "context")
        return None if is_part or (first and first.level > 1 and self._has_title) else first

    @property
    def _has_title(self) -> bool:
        return any(key == "title" for key, _ in self.matter)

    @cached_property
    def _parts(self) -> list[Section]:
        """The sections that are inside no other but the title's."""
        rest = self.sections[2 if self._top else 1 :]
        shallowest = accumulate((one.level for one in rest), min)
        return [one for one, level in zip(rest, shallowest, strict=True) if one.level == level]

    @cached_property
    def _header(self) -> list[Section]:
        """Where fields are believed. Further down, `Status:` may be about anything."""
        named = (one for one in self._parts if one.name in _HEADER)
        return [self.sections[0], *([self._top] if self._top else []), *named]

    @cached_property
    def _links(self) -> list[Line]:
        return [line for one in self.sections if one.name in _LINKS for line in one.paragraphs]

    @cached_property
    def _fields(self) -> list[tuple[str, Line]]:
        fields = [*self.matter, *(field for one in self._header for field in one.fields())]
        for section in self._parts:
            key, _, value = section.heading.partition(":")
            if as_key(key) in _HEADER:
                own = [Line(value.strip()), *_statements(section)]
                fields += ((as_key(key), line) for line in own)
        return [(key, line) for key, line in fields if line.text]

    def _values(self, keys: Sequence[str]) -> list[Line]:
        return [line for key, line in self._fields if key in keys]

    def _value(self, keys: Sequence[str]) -> str:
        return next((line.text for key in keys for line in self._values([key])), "")

    def _people(self, keys: Sequence[str]) -> str:
        names = clip(", ".join(dict.fromkeys(line.text for line in self._values(keys))), 200)
        is_blank = re.fullmatch(r"[\W_]*(?:list everyone.*|n/?a|tbd|none)?[\W_]*", names, re.I)
        return "" if is_blank else names.strip("{}[] ")


def _statements(section: Section) -> list[Line]:
    """Each line is one, unless it was wrapped before the name of another ADR."""
    lines: list[Line] = []
    for line in section.lines:
        is_wrapped = lines and re.search(r"\b(?:by|super[sc]edes):?$", lines[-1].text[-20:], re.I)
        lines.append(joined([lines.pop(), line]) if is_wrapped else line)
    return lines
