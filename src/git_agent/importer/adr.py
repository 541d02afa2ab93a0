"""Parse one architecture decision record (ADR) into its title, fields and body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import PurePosixPath

from git_agent.importer import adr_reasoning, adr_status
from git_agent.importer.adr_reasoning import SectionText
from git_agent.importer.adr_status import SUPERSEDED_BY, SUPERSEDES, AdrStatus, in_english
from git_agent.importer.dates import time_in
from git_agent.importer.document import DocumentSection, Line, joined, subsections
from git_agent.importer.vocabulary import DECISION, FIELDS, as_key, topic_of
from git_agent.records.codec import Unreadable
from git_agent.text import clip

PARSERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".rst", ".rest"), "rst"),
    **dict.fromkeys((".adoc", ".asciidoc"), "asciidoc"),
}
"""The module that parses each suffix. It is loaded on first use, as docutils is slow to import."""

_HEADER = (*FIELDS, "metadata")
_NUMBER = re.compile(
    r"(?:(?:[a-z]+[-_ ]){0,2}adr[-_ ]?(?:[a-z]+[-_ ])?|[a-z]{2,4}[-_ ]?)?(\d{1,9})(?!\d)", re.I
)
_TITLE_NUMBER = re.compile(
    r"^\[?(?:(?:(?:[a-z]+-)?ADR(?:-[a-z]+)?|decision)[-_ #]*\d+\]?\s*[-–—:：.]*"
    r"|\d+(?:[.:)]| [-–—])(?!\d)|0\d+ |ADR:)\s*",
    re.I,
)
_ANCHOR = re.compile(r" \{#[^{} ]*\}$")
_GENERIC_TITLE = re.compile(r"(?:m?adr|(?:architectur(?:e|al) )?decision records?(?: adr)?)?")
_APPENDED = re.compile(r"(?:option|alternative|appendix|annex|example|proposal)\b")
_FILLER = r"m?adrs?|n+|x+|decisions?|records?|architectur(?:e|al)"
_INDEX = re.compile(rf"(?:(?:{_FILLER}) )*(?:readme|index|toc|summary|changelog)")
_TEMPLATE_WORD = re.compile(
    r"\b(?:template|skeleton|vorlage|modèle|gabarit|plantilla|modelo|шаблон)\b"
    r"|テンプレート|雛形|ひな形|模板|範本|템플릿"
)
_ONLY_TEMPLATE = re.compile(
    rf"(?:\b(?:{_FILLER}|templates|an?|the|for|new|bare|minimal|short|full|long|blank|nygard)\b"
    rf"|{_TEMPLATE_WORD.pattern}| )+"
)
_PLACEHOLDER = re.compile(r"\{.*\}|\[[^\]]*\]|<.*>|title|short title.*", re.I)
_BLANK_NUMBER = re.compile(r"\W*(?:adr\W*)?(?:0*x{3,}|0*n{3,}|\{\w+\})(?![a-z])", re.I)


@dataclass(frozen=True)
class Adr:
    path: str
    metadata: list[tuple[str, Line]]
    sections: list[DocumentSection]

    @classmethod
    def parse(cls, path: str, text: str) -> "Adr":
        """Parse the markup that the path's suffix names. Raise Unreadable for any other."""
        parser = PARSERS.get(PurePosixPath(path).suffix.lower())
        if parser is None:
            raise Unreadable("it is not Markdown, reStructuredText or AsciiDoc")
        return cls(path, *import_module(f"{__package__}.{parser}").parse(text))

    @cached_property
    def location(self) -> PurePosixPath:
        """Return the path without its suffix, or the folder if each ADR has its own."""
        path = PurePosixPath(self.path)
        has_folder = path.stem.lower() in ("readme", "index") and _NUMBER.match(path.parent.name)
        return path.parent if has_folder else path.with_suffix("")

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def number(self) -> int | None:
        found = _NUMBER.match(self.name)
        return int(found[1]) if found else None

    @cached_property
    def title(self) -> str:
        named = [_TITLE_NUMBER.sub("", text) for text in self._title_texts]
        telling = (text for text in named if not _GENERIC_TITLE.fullmatch(as_key(text)))
        return clip(next(telling, next(filter(None, named), self.name)), 300)

    def why_not_a_record(self, top_folder: str) -> str | None:
        """Return the reason to leave this file out. `top_folder` is the name of the source."""
        folders = (top_folder.lower(), *self.location.parent.as_posix().lower().split("/"))
        folders = tuple(name for name in folders if name != ".")
        if _INDEX.fullmatch(as_key(self.name)):
            return "a README or an index"
        if not self.metadata and not any(one.heading or one.lines for one in self.sections):
            return "it has no text"
        if self._is_template or {"template", "templates"} & set(folders):
            return "a template"
        topics = {section.topic for section in self.sections}
        is_called_adr = any(re.match(r"\W*(?:\w+-)?adr\W*\d", text, re.I) for text in self._names)
        is_numbered = self.number is not None
        signs = (is_numbered, is_called_adr, self.status_lines, *(topics & {"context", "decision"}))
        filed = [re.search(r"(?<![a-z])adrs?\b|decision", name) for name in folders]
        if sum(map(bool, signs)) >= 2 or (filed[-1] and any(signs)) or (any(filed) and is_numbered):
            return None
        return "it has too few of an ADR's marks: a number, a status, a context and a decision"

    @cached_property
    def status_lines(self) -> list[Line]:
        """Return each statement of the status, and any banner or tag above an older one."""
        top = [in_english(line) for section in self._header for line in _statements(section)]
        lines = (
            *map(in_english, self._values("status")),
            *adr_status.banners_in(top),
            *self._successors,
            *(tag for text in self._title_texts for tag in adr_status.tags_in(text)),
        )
        return [line for line in dict.fromkeys(lines) if not adr_status.is_a_blank_field(line)]

    @cached_property
    def status(self) -> AdrStatus:
        return adr_status.status_of(self.status_lines)

    @property
    def predecessors(self) -> list[Line]:
        """Return the lines that say which ADRs this one supersedes."""
        keyed = self._values("predecessor")
        named = [line._replace(text=f"Supersedes {line.text}") for line in keyed]
        top = [in_english(line) for section in self._header for line in section.lines]
        opening = [line for line in (*top, *self._links) if SUPERSEDES.match(line.text)]
        return named + opening + [one for one in self.status_lines if SUPERSEDES.search(one.text)]

    @cached_property
    def date(self) -> str:
        """Return the date's text, preferring the day of the decision to the day of writing."""
        dates = [(label, line.text) for label, line in self._fields if topic_of(label) == "date"]
        dates.sort(key=lambda pair: as_key(pair[0]) in ("created", "revdate", "作成日"))
        return dates[0][1] if dates else ""

    @property
    def deciders(self) -> str:
        return self._people("deciders")

    @property
    def authors(self) -> str:
        return self._people("authors")

    @cached_property
    def passages(self) -> list[SectionText]:
        """Return the body in order, without its fields and its table of contents."""
        passages = (
            adr_reasoning.text_of_section(section, subsections(self.sections, index))
            for index, section in enumerate(self.sections)
            if section in self._parts and section not in self._header
            if section.topic not in ("contents", "links")
        )
        if found := [one for one in passages if one.text]:
            return found
        bodies = (adr_reasoning.text_of_section(section) for section in self._titles)
        return [SectionText(None, "Text", one.text) for one in bodies if one.text]

    @cached_property
    def _titles(self) -> list[DocumentSection]:
        """Return the first heading, a subtitle that holds all the rest, and any second title."""
        headed = [one for one in self.sections[1:] if one.topic != "contents"]
        has_title = any(as_key(label) == "title" for label, _ in self.metadata)
        if not headed or _is_part(*headed[:2]) or (has_title and headed[0].level > 1):
            return []
        first, *rest = headed
        is_subtitle = rest and all(one.level > rest[0].level for one in rest[1:])
        is_subtitle = is_subtitle and (len(rest) > 1 or not first.lines)
        later = [
            one for one in rest if one.level <= first.level or (is_subtitle and one is rest[0])
        ]
        if any(one.topic and one.level <= first.level for one in rest):
            later = []  # The parts are at the title's level, so that level marks no title.
        return [first, *(one for one in later if not one.topic and not _APPENDED.match(one.name))]

    @cached_property
    def _title_texts(self) -> list[str]:
        headings = [_ANCHOR.sub("", one.heading) for one in self._titles[:2]]
        return [*headings[:1], *(line.text for line in self._values("title")[:1]), *headings[1:]]

    @property
    def _names(self) -> list[str]:
        return [self.name, *self._title_texts[:1]]

    @property
    def _is_template(self) -> bool:
        """Tell a template from a decision about templates, such as `0005-email-template.md`."""
        number = _NUMBER.match(self.name)
        names = [as_key(self.name[number.end() if number else 0 :]), as_key(self.title)]
        if any(_ONLY_TEMPLATE.fullmatch(name) and re.search(r"templates", name) for name in names):
            return not self.number
        named = [name for name in names if _TEMPLATE_WORD.search(name)]
        if any(map(_ONLY_TEMPLATE.fullmatch, named)) or (named and self.number == 0):
            return True
        is_dated = time_in(self.date) is not None
        is_blank = not self.number and not is_dated
        if _PLACEHOLDER.fullmatch(self.title):
            says_title = any(topic_of(word) == "title" for word in self.title.split())
            return is_blank or says_title or self.status.note is not None
        is_marked = any(_TEMPLATE_WORD.fullmatch(n.split()[end]) for n in named for end in (0, -1))
        is_marked = is_marked or any(re.search(rf"\b(?:{_FILLER}) template", n) for n in named)
        return is_blank and (is_marked or any(map(_BLANK_NUMBER.match, self._names)))

    @cached_property
    def _parts(self) -> dict[DocumentSection, None]:
        """Return the sections that are inside no other but a title, in order."""
        parts: dict[DocumentSection, None] = {}
        enclosing, titles = None, set(self._titles)
        for section in self.sections[1:]:
            if section in titles:
                enclosing = None
            elif enclosing is None or section.level <= enclosing.level:
                parts[section] = None
                enclosing = None if section.topic in ("contents", "metadata", "title") else section
        return parts

    @cached_property
    def _header(self) -> dict[DocumentSection, None]:
        """Return the sections whose fields describe this ADR, and not something in it."""
        header = [self.sections[0], *self._titles]
        for index, section in enumerate(self._parts):
            if section.topic in _HEADER:
                header.append(section)
            elif section.topic is None and not _APPENDED.match(section.name):
                # Under a heading of the team's own, the fields themselves show what it is.
                topics = {topic_of(label) for label, _ in section.fields()}
                is_first_table = index == 0 and section.tables and not section.lines
                if "status" in topics and (is_first_table or topics & set(FIELDS[1:4])):
                    header.append(section)
        return dict.fromkeys(header)

    @cached_property
    def _links(self) -> list[Line]:
        sections = (one for one in self.sections if one.topic == "links")
        return [in_english(line) for one in sections for line in one.paragraphs]

    @property
    def _successors(self) -> list[Line]:
        named = [
            line._replace(text=f"Superseded by {line.text}")
            for line in self._values("successor")
            if line.links or re.search(r"\d", line.text)
        ]
        return named + [line for line in self._links if SUPERSEDED_BY.match(line.text)]

    @cached_property
    def _fields(self) -> list[tuple[str, Line]]:
        fields = [*self.metadata, *(field for one in self._header for field in one.fields())]
        for index, section in enumerate(self.sections):
            if section in self._parts and section.topic in FIELDS:
                fields += ((section.heading, line) for line in self._content(index))
        if not any(topic_of(label) == "status" for label, _ in fields):
            fields += self._status_under_the_decision()
        return [(label, line) for label, line in fields if line.text]

    def _content(self, index: int) -> list[Line]:
        """Return the value under a field's heading: after its colon, below it, or a subheading."""
        section = self.sections[index]
        after_colon = re.split("[:：]", section.heading, maxsplit=1)[1:]
        lines = [Line(text.strip()) for text in after_colon if text.strip()] + _statements(section)
        below = (Line(one.heading) for one in self.sections[index + 1 : index + 2])
        return lines or [line for line in below if DECISION.clear(line.text) and not section.tables]

    def _status_under_the_decision(self) -> Iterator[tuple[str, Line]]:
        for index, section in enumerate(self.sections):
            if section in self._parts and section.topic == "decision":
                for at, inner in enumerate(subsections(self.sections, index), index + 1):
                    if inner.topic == "status" and inner.level == section.level + 1:
                        yield from ((inner.heading, line) for line in self._content(at))

    def _values(self, topic: str) -> list[Line]:
        return [line for label, line in self._fields if topic_of(label) == topic]

    def _people(self, topic: str) -> str:
        names = clip(", ".join(dict.fromkeys(line.text for line in self._values(topic))), 200)
        is_blank = re.fullmatch(r"[\W_]*(?:list everyone.*|n/?a|tbd|none)?[\W_]*", names, re.I)
        return "" if is_blank else names.strip("{}[] ")


def _is_part(section: DocumentSection, following: DocumentSection | None = None) -> bool:
    """Tell a first heading such as `Status` from a title such as `State (Redux)`."""
    holds_a_part = following and following.topic and following.level > section.level
    if holds_a_part and not (section.topic == "title" and section.lines):
        return False
    is_context = section.topic == "context" and (section.level > 1 or " " not in section.name)
    return section.topic in _HEADER or is_context


def _statements(section: DocumentSection) -> list[Line]:
    """Return the lines, less a template's advice, and join one that was wrapped after "by"."""
    lines: list[Line] = []
    paragraphs, is_guidance = iter(section.paragraphs), False
    for index, line in enumerate(section.lines):
        if not line.continues or not index:
            is_guidance = adr_status.is_guidance(next(paragraphs))
        if is_guidance and not (line.text[0].isupper() and DECISION.clear(line.text)):
            continue
        is_wrapped = lines and re.search(r"\b(?:by|super[sc]edes):?$", lines[-1].text[-20:], re.I)
        lines.append(joined([lines.pop(), line]) if is_wrapped else line)
    return lines
