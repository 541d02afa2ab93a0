"""Parse the headings, lists, tables and attributes of AsciiDoc. No include is followed.

Python has no stable parser for today's AsciiDoc: asciidoc.py reads the older dialect, and runs the
commands that a document names.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from git_agent.importer.document import LONGEST, DocumentSection, Line, ParsedDocument, Table
from git_agent.importer.markdown import inline, split_front_matter

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_UNDERLINED = re.compile(r"^(?<![^\n]\n)(\w.*)\n(={3,}|-{3,}|~{3,})[ \t]*$", re.M)
_HIDDEN_BLOCK = re.compile(r"-{4,}|\.{4,}|/{4,}|\+{4,}|```(?=\w*$)")
_NO_TEXT = re.compile(r"={4,}|\*{4,}|_{4,}|--|\+|'{3,}|<<<|\[.*\]|\w+::\S*\[.*\]|")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([^\[]*)\[(.*)\]")
_ATTRIBUTE = re.compile(r":(\w[\w -]*):(?: +(.*))?")
_ITEM = re.compile(r" *(\*{1,5}|\.{1,5}|-|\d+\.) +(.*)")
_CELL = re.compile(r"(?:(?<!\S)[\d.+*<>^]{0,6}[adehlms]?)?(?<!\\)\|")
_AS_MARKDOWN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\[\.?(?:line-through|strike)\](#{1,2}|\*{1,2}|_{1,2}).*?\1", ""),
        (r"\[\[[^\[\]]*\]\]| \+$", ""),
        (r"\[[\w. -]*\](#{1,2})(.*?)\1", r"\2"),
        (r"(?:link:|xref:|image:|(?=https?://))([^\s\[]+)\[\]", r"[\1](\1)"),
        (r"(?:link:|xref:|image:|(?=https?://))([^\s\[\]()]+)\[([^\]]*)\]", r"[\2](\1)"),
        (r"<<([^<>,]+), ?([^<>]*)>>", r"[\2](\1)"),
        (r"<<([^<>,]+)>>", r"[\1](<\1>)"),
        (r"(?<=\S)::(?= |$)", ":"),
        (r"^\.(?=\w)", ""),
    )
]


def parse(text: str) -> ParsedDocument:
    metadata, body = split_front_matter(text)
    sections, attributes = [DocumentSection("", 0)], dict[str, str]()
    lines = _visible_lines(_UNDERLINED.sub(_as_heading, body), attributes)
    depth, is_in_paragraph, previous = 0, False, ""
    for line in lines:
        section = sections[-1]
        if attribute := _ATTRIBUTE.fullmatch(line):
            attributes[attribute[1].lower()] = attribute[2] or ""
            if len(sections) <= 2:
                metadata.append((attribute[1], _inline(attribute[2] or "")))
        elif heading := _HEADING.fullmatch(line):
            sections.append(DocumentSection(_inline(heading[2].rstrip("= ")).text, len(heading[1])))
            is_in_paragraph = False
        elif line.startswith("|==="):
            rows = takewhile(lambda row: not row.startswith("|==="), lines)
            section.tables.append(_table(list(rows), previous))
        elif _NO_TEXT.fullmatch(line):
            is_in_paragraph = False
        elif item := _ITEM.fullmatch(line):
            depth, is_in_paragraph = len(item[1]) if item[1][0] in "*." else 1, True
            section.lines.append(_inline(item[2])._replace(depth=depth))
        elif is_in_paragraph or not line[0].isspace():  # An indented paragraph is literal text.
            depth = depth if is_in_paragraph else 0
            section.lines.append(_inline(line)._replace(depth=depth, continues=is_in_paragraph))
            is_in_paragraph = True
        previous = line
    for section in sections:
        section.lines = [line for line in section.lines if line.text]
    return ParsedDocument(metadata, sections)


def _as_heading(found: re.Match[str]) -> str:
    """Rewrite an underlined title. An underline of another length opens a block instead."""
    title, underline = found.groups()
    is_title = abs(len(title.rstrip()) - len(underline)) <= 1
    return f"{'=' * ('=-~'.index(underline[0]) + 1)} {title}" if is_title else found[0]


def _visible_lines(text: str, attributes: dict[str, str]) -> Iterator[str]:
    """Yield the lines outside comments, code and false conditions, with attributes filled in."""
    lines = (line.rstrip()[:LONGEST] for line in text.split("\n"))
    conditions = [True]
    for line in lines:
        if block := _HIDDEN_BLOCK.fullmatch(line) or re.match("```", line):
            next((later for later in lines if later == block[0]), None)
            yield ""
        elif condition := _CONDITION.fullmatch(line):
            kind, name, content = condition.groups()
            if kind == "endif":
                conditions = conditions[:-1] or [True]
            elif kind == "ifeval" or not content:
                holds = kind != "ifeval" and (name.lower() in attributes) == (kind == "ifdef")
                conditions.append(conditions[-1] and holds)
        elif conditions[-1] and not line.startswith("//"):
            filled = re.sub(r"\{([\w-]+)\}", lambda ref: attributes.get(ref[1], ref[0]), line)
            yield filled[:LONGEST]


def _table(lines: list[str], options: str) -> Table:
    """Cut the cells into rows. `cols`, or else the first line, says how many make one."""
    cells = [_inline(" ".join(cell.split())) for cell in _CELL.split("\n".join(lines))[1:]]
    first = next((line for line in lines if "|" in line), "|")
    width = len(_CELL.findall(first))
    if cols := re.search(r"cols=(?:\"([^\"]*)\"|(\d+))", options):
        specs = re.split("[,;]", cols[1] or cols[2] or "")
        repeats = (re.match(r" *(\d{1,3})\*", spec) for spec in specs)
        width = sum(int(repeat[1]) if repeat else 1 for repeat in repeats)
        width = int(specs[0][:3]) if len(specs) == 1 and specs[0].isdecimal() else width
    elif width == 1:
        width = len(_CELL.findall("\n".join(lines).strip().partition("\n\n")[0]))
    width = max(width, 1)
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def _inline(text: str) -> Line:
    text = text[:LONGEST]
    for pattern, replacement in _AS_MARKDOWN:
        text = pattern.sub(replacement, text)
    return inline(text)
