"""Parse reStructuredText with docutils, which is never allowed to open a file or a URL."""

import re
from collections.abc import Iterator
from itertools import count

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from git_agent.importer.document import LONGEST, DocumentSection, Line, ParsedDocument, joined
from git_agent.importer.markdown import split_front_matter
from git_agent.records.codec import Unreadable
from git_agent.text import clip

MOST_CHARACTERS = 500_000
"""docutils is too slow for files as large as the other parsers take."""
MOST_ERRORS = 2_000
"""Its time grows with the square of the unclosed markers in a paragraph."""
_HIDDEN = (nodes.Invisible, nodes.system_message, nodes.literal_block, nodes.doctest_block)
# Sphinx's roles, such as :doc:`text <target>`, are errors to docutils.
_SPHINX_ROLE = re.compile(r":([\w:-]+):`([^<]*?)(?:<(.*)>)?`", re.S)


def parse(text: str) -> ParsedDocument:
    if len(text) > MOST_CHARACTERS:
        raise Unreadable(f"it has over {MOST_CHARACTERS:,} characters of reStructuredText")
    metadata, body = split_front_matter(text)
    # The bare parser reads no docutils.conf, and runs no transform that expands substitutions.
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.syntax_highlight, settings.line_length_limit = "none", MOST_CHARACTERS * 8
    tree, sections = utils.new_document("ADR", settings), [DocumentSection("", 0)]
    errors = count(1)

    def limit_errors(message: nodes.system_message) -> None:
        if message["level"] > 1 and next(errors) > MOST_ERRORS:
            raise Unreadable(f"docutils finds over {MOST_ERRORS:,} markup errors in it")

    tree.reporter.attach_observer(limit_errors)
    try:
        Parser().parse(body, tree)
        _add(tree, sections, 0, 0)
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    return ParsedDocument(metadata, sections)


def _add(node: nodes.Node, sections: list[DocumentSection], level: int, depth: int) -> None:
    """Add a node's content to the last section, or start a new section with it."""
    section = sections[-1]
    if isinstance(node, _HIDDEN) or not isinstance(node, nodes.Element):
        return
    if isinstance(node, nodes.section):
        sections.append(DocumentSection(_one_line(node[0]).text, level + 1))
        for child in node.children[1:]:
            _add(child, sections, level + 1, 0)
    elif isinstance(node, nodes.table):
        section.tables.append([list(map(_one_line, row)) for row in node.findall(nodes.row)])
    elif isinstance(node, nodes.field):
        name, value = map(_one_line, node.children)
        section.lines.append(Line(f"{name.text}: {value.text}".strip(), value.links, depth))
    elif isinstance(node, nodes.TextElement):
        section.lines += _lines(node, depth)
    else:
        is_item = isinstance(node, nodes.list_item | nodes.definition)
        for child in node.children:
            _add(child, sections, level, depth + is_item)


def _one_line(node: nodes.Node) -> Line:
    holder = [DocumentSection("", 0)]
    _add(node, holder, 0, 0)
    return joined(holder[0].lines or [Line("")])


def _lines(paragraph: nodes.Element, depth: int) -> Iterator[Line]:
    rows: list[tuple[list[str], list[str]]] = [([], [])]
    for child in paragraph.children:
        text, link = _inline(child)
        first, *rest = (text.replace("\n", " ") if link else text).split("\n")
        rows[-1][0].append(first)
        rows[-1][1].extend([link] if link else [])
        rows += (([part], []) for part in rest)
    for index, (words, links) in enumerate(rows):
        if text := clip(" ".join("".join(words).split()), LONGEST):
            yield Line(text, tuple(links), depth, index > 0)


def _inline(node: nodes.Node) -> tuple[str, str | None]:
    """Return the text of an inline node, and where it links to."""
    text, tree = node.astext(), node.document
    if isinstance(node, nodes.problematic) and (role := _SPHINX_ROLE.fullmatch(text)):
        if role[1] in ("del", "strike"):
            return "", None
        return role[2].strip() or role[3] or "", role[3] or role[2]
    if isinstance(node, nodes.reference) and tree:
        name = node.get("refname", "")
        target = tree.ids.get(tree.nameids.get(name) or "", node)
        return text, node.get("refuri") or target.get("refuri") or f"#{name}"
    if isinstance(node, nodes.substitution_reference) and tree:
        return clip(tree.substitution_defs.get(node["refname"], node).astext(), LONGEST), None
    if isinstance(node, nodes.inline) and {"del", "strike"} & set(node["classes"]):
        return "", None
    return f"`{text}`" if isinstance(node, nodes.literal) else text, None
