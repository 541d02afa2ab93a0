"""Share the wording of every review format, and escape users' text in it."""

import json
import re
from collections.abc import Sequence

from git_agent.git.changed_lines import Span
from git_agent.records import markdown
from git_agent.review.annotations import LEVELS, Annotation
from git_agent.review.review import Review
from git_agent.text import clip, counted, inert_json, listed, one_line, same_line

# Together they stay under GitHub's 4,096, even where it counts each character as two.
_CAUSE_LENGTH = 1_200
_FIX_LENGTH = 600
_SPANS_NAMED = 5
# Forges turn these into mentions, references, links and emoji, and no backslash stops them.
_MAGIC = re.compile(r"[@#!%&~^$:/\\]\S|www\.|gh-\d", re.I)


def verdict(review: Review) -> str:
    if review.is_ok and not review.commits:
        return f"There is nothing to merge into {review.target}"
    return f"This change {'may' if review.is_ok else 'may not'} merge into {review.target}"


def tally(annotations: Sequence[Annotation]) -> str:
    counts = ((sum(one.level == level for one in annotations), level) for level in LEVELS)
    return ", ".join(counted(count, level) for count, level in counts if count) or "no findings"


def cause(annotation: Annotation) -> str:
    """Return the finding's cause, with the commit at fault and any other changed lines."""
    finding, others = annotation.finding, annotation.spans[1:]
    notes = [f"commit {finding.commit[:7]}"] if finding.commit else []
    if others:
        notes.append(f"also changed at line {listed([*map(lines, others)], _SPANS_NAMED)}")
    text = clip(one_line(finding.cause), _CAUSE_LENGTH)
    return f"{text} ({'; '.join(notes)})" if notes else text


def fix(annotation: Annotation) -> str:
    return clip(same_line(str(annotation.finding.fix)), _FIX_LENGTH)


def message(annotation: Annotation) -> str:
    return f"{cause(annotation)}\nFix: {fix(annotation)}" if fix(annotation) else cause(annotation)


def markdown_message(annotation: Annotation) -> str:
    remedy = f" Fix: {markdown.code_span(fix(annotation))}" if fix(annotation) else ""
    return f"**{annotation.finding.rule.id}**: {prose(cause(annotation))}.{remedy}"


def lines(span: Span) -> str:
    return str(span.first) if span.first == span.last else f"{span.first}-{span.last}"


def prose(text: str) -> str:
    """Escape text for a line of Markdown on a forge, which leaves only code spans alone."""
    return " ".join(
        markdown.code_span(word) if _MAGIC.search(word) else markdown.inline(word)
        for word in one_line(text).split(" ")
    )


def for_a_log(line: str) -> str:
    """Escape `##[`, which GitHub's runner takes for a command anywhere in a line."""
    return line.replace("##[", "##\\[")


def as_json(document: object) -> list[str]:
    text = inert_json(json.dumps(document, indent=2, ensure_ascii=False))
    return [text.replace("##[", "##\\u005b")]


def json_path(annotation: Annotation) -> str:
    """Return the path as valid Unicode, since strict parsers refuse lone surrogates."""
    return annotation.path.encode(errors="surrogateescape").decode(errors="replace")
