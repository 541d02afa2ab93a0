"""Read the body of an ADR: the options that it weighs, the one that it chooses, and why."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from git_agent.importer.document import DocumentSection, subsections
from git_agent.text import clip

_CHOSEN = re.compile(
    r"\W{0,3}(?:(?:chosen|selected) (?:option|alternative|solution)s?|gewählte option"
    r"|(?:option|solution) (?:retenue|choisie)|opción elegida|opção escolhida) ?[:：]? ?",
    re.I,
)
_BECAUSE = re.compile(r",? ?\b(?:because|since|weil|denn|car|parce que|porque)\b|\. ", re.I)
_LABEL = re.compile(r"(?:option|alternative) (\d{1,3}|[a-z])\b ?", re.I)
_QUOTED = re.compile(r"""["'“‘«\[{](.*)["'”’»\]}]""")
_LENGTH = 200
_MOST = 50
_EXCERPT = 1_000


class SectionText(NamedTuple):
    """One part of an ADR's body, in its authors' words."""

    topic: str | None
    """`context`, `reasons`, `options`, `decision`, `consequences`, or None for any other."""
    heading: str
    text: str
    """Plain text, with its subsections. Blank lines part paragraphs, and `- ` opens an item."""


def text_of_section(section: DocumentSection, inner: Sequence[DocumentSection] = ()) -> SectionText:
    blocks = [_plain_text(section), *(f"{one.heading}\n\n{_plain_text(one)}" for one in inner)]
    return SectionText(section.topic, section.heading, "\n\n".join(map(str.strip, blocks)).strip())


def _plain_text(section: DocumentSection) -> str:
    lines = (
        f"\n{'  ' * (line.depth - 1)}- {line.text}" if line.depth else f"\n\n{line.text}"
        for line in section.paragraphs
    )
    tables = (
        "\n\n" + "\n".join(" | ".join(cell.text for cell in row) for row in table)
        for table in section.tables
    )
    return "".join((*lines, *tables)).strip()


def outcome_in(sections: Sequence[DocumentSection]) -> str:
    """Return the first paragraph of the decision, with the list that it leads into."""
    for section in sections:
        if section.topic == "decision" and section.lines:
            first, *rest = section.paragraphs
            items = (f"- {line.text}" for line in takewhile(lambda line: line.depth, rest))
            return clip("\n".join([first.text, *items]), _EXCERPT)
    return ""


def rationale_in(passages: Sequence[SectionText], outcome: str) -> str:
    """Return why it was decided, briefly.

    That is the sentence "Chosen option: X, because ...", if there is one. Otherwise each excerpt
    stands under its own heading, so that what was decided is never passed off as the reason.
    """
    if _CHOSEN.match(outcome) and any(why[0] != ". " for why in _BECAUSE.finditer(outcome)):
        return outcome
    first = {one.topic: one for one in reversed(passages)}
    chosen = [first[topic] for topic in ("reasons", "context", "decision") if topic in first]
    if not first.keys() & {"reasons", "context"}:
        chosen = [*[one for one in passages if one.topic is None][:2], *chosen]
    return "\n\n".join(map(_excerpt, chosen))


def _excerpt(passage: SectionText) -> str:
    gap = "\n" if passage.text.startswith("- ") else " "
    return f"{passage.heading.rstrip(':：')}:{gap}{clip(passage.text, _EXCERPT)}"


def options_in(sections: Sequence[DocumentSection]) -> list[str]:
    for index, section in enumerate(sections):
        if section.topic == "options":
            inner = subsections(sections, index)
            titles = [one.heading for one in inner if one.level == section.level + 1]
            items = [line.text for line in section.paragraphs if line.depth == 1]
            rows = [row[0].text for table in section.tables[:1] for row in table[1:] if row]
            if names := [name for name in items or titles or rows if re.search(r"\w", name)]:
                return list(dict.fromkeys(clip(name, _LENGTH) for name in names[:_MOST]))
    return []


def choice_in(outcome: str) -> str | None:
    """Return the name in `Chosen option: "NAME", because ...`."""
    opening = _CHOSEN.match(outcome)
    rest = outcome[opening.end() :][:1000] if opening else ""
    # A name may itself hold quotes and a "because", so the longest quoted one is tried first.
    ends = [found.start() for found in _BECAUSE.finditer(rest)]
    candidates = [rest[:end].rstrip(" .,") for end in (*ends, len(rest))]
    whole = (name for name in candidates if name[:1] != '"' or name.count('"') % 2 == 0)
    quoted = next(filter(None, map(_QUOTED.fullmatch, whole)), None)
    return clip((quoted[1] if quoted else candidates[0]).strip(), _LENGTH) or None


def option_named(choice: str, options: Sequence[str]) -> str | None:
    """Return the one option that a choice means. Authors shorten a name when they repeat it."""
    wanted, label = _words(choice), _LABEL.match(choice)
    name = _words(_LABEL.sub("", choice, count=1))
    worded = [(_words(option), option) for option in options]
    for matches in (
        [option for words, option in worded if words == wanted],
        [option for words, option in worded if label and words.startswith(_words(label[0]))],
        [option for words, option in worded if words.startswith(name)],
        [option for words, option in worded if name.startswith(words)],
        options[int(label[1]) - 1 :][:1] if label and label[1].isdigit() and name == " " else [],
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def _words(text: str) -> str:
    """Return the words with a space at the end, so that a prefix is always whole words."""
    return " ".join(re.findall(r"[\w+#]+", text.casefold())) + " "
