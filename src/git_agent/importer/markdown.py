"""Parse Markdown, and the front matter that site generators put above any markup."""

import re

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from git_agent import limits
from git_agent.importer.document import (
    LONGEST,
    DocumentSection,
    Line,
    ParsedDocument,
    Table,
    joined,
)
from git_agent.text import clip

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_TIGHT_HEADING = re.compile(r"^#{2,6}(?=[^\W\d])", re.M)
_STRIKE = re.compile(r"<(/?)(?:s|del|strike)>", re.I)
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(.{0,16000}?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_ENTRY = re.compile(r"^([\w -]+)[:=](.*)$", re.M)


def parse(text: str) -> ParsedDocument:
    metadata, body = split_front_matter(text)
    sections, depth = [DocumentSection("", 0)], 0
    tokens = _PARSER.parse(_TIGHT_HEADING.sub(r"\g<0> ", body))
    for opener, token in zip([None, *tokens], tokens, strict=False):
        section = sections[-1]
        if token.tag == "li":
            depth += token.nesting
        elif token.type == "table_open":
            section.tables.append([])
        elif token.type == "tr_open":
            section.tables[-1].append([])
        elif token.type == "html_block" and token.content.lower().startswith("<table"):
            section.tables.append(_html_table(token.content))
        elif token.type == "inline" and opener:
            lines = _lines(token, depth)
            if opener.type == "heading_open" and not opener.level:
                sections.append(DocumentSection(joined(lines).text, int(opener.tag[1])))
            elif opener.tag in ("th", "td"):
                section.tables[-1][-1].append(joined(lines))
            elif not (depth and _is_link_to_a_heading(token)):
                section.lines += (line for line in lines if line.text)
    return ParsedDocument(metadata, sections)


def inline(text: str) -> Line:
    """Return the words and links of one line, without its markup."""
    return joined(_lines(_PARSER.parseInline(text)[0], 0))


def split_front_matter(text: str) -> tuple[list[tuple[str, Line]], str]:
    """Return the fields of the front matter, and the rest of the text."""
    text = re.sub("[\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}]", " ", text.replace("\r", "\n"))
    block = _FRONT_MATTER.match(text)
    entries = _entries(block[2]) if block else []
    if not block or not entries:
        return [], text
    return [(key, inline(value)) for key, value in entries], text[block.end() :]


def _is_link_to_a_heading(token: Token) -> bool:
    """Recognise an entry in a table of contents."""
    return re.fullmatch(r"[\d. *_]*\[[^\]]*\]\(#[^)]*\)[*_]*", token.content) is not None


def _html_table(html: str) -> Table:
    visible = re.sub(r"<!--.*?(?:-->|\Z)", "", html, flags=re.S)
    rows = re.split(r"<tr\b[^<>]*>", visible, flags=re.I)[1:]
    cells = (re.split(r"<t[dh]\b[^<>]*>", row, flags=re.I)[1:] for row in rows)
    return [[inline(" ".join(cell.split())) for cell in row] for row in cells]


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
        Line(clip(" ".join("".join(words).split()), LONGEST), tuple(links), depth, index > 0)
        for index, (words, links) in enumerate(rows)
    ]


def _entries(block: str) -> list[tuple[str, str]]:
    """Read YAML or, since templates leave braces and colons in it, `key: value` lines."""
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
