"""The options that an ADR weighs, and the one that it chooses."""

import re
from collections.abc import Sequence
from itertools import takewhile

from git_agent.importing.page import Section
from git_agent.text import clip

_HEADINGS = re.compile(
    r"(?:considered |possible |decision )?(?:options|alternatives)(?: considered)?"
    r"|pros and cons of the options"
)
_CHOSEN = re.compile(
    r"\W{0,3}(?:chosen|selected) (?:option|alternative|solution)s? ?[:：]? ?", re.I
)
_BECAUSE = re.compile(r",? ?\b(?:because|since)\b|\. ", re.I)
_LABEL = re.compile(r"(?:option|alternative) (\d{1,3}|[a-z])\b ?", re.I)
_QUOTED = re.compile(r"""["'“‘«\[{](.*)["'”’»\]}]""")
_LENGTH = 200
_MOST = 50


def options_in(sections: Sequence[Section]) -> list[str]:
    for index, section in enumerate(sections):
        if _HEADINGS.fullmatch(section.name):
            inner = _inside(section, sections[index + 1 : index + 10 * _MOST])
            titles = [one.heading for one in inner if one.level == section.level + 1]
            items = [line.text for line in section.paragraphs if line.depth == 1]
            rows = [row[0].text for table in section.tables[:1] for row in table[1:]]
            if names := [name for name in items or titles or rows if re.search(r"\w", name)]:
                return list(dict.fromkeys(clip(name, _LENGTH) for name in names[:_MOST]))
    return []


def _inside(section: Section, following: Sequence[Section]) -> list[Section]:
    return list(takewhile(lambda one: one.level > section.level, following))


def choice_in(outcome: str) -> str | None:
    """The name in `Chosen option: "NAME", because ...`."""
    opening = _CHOSEN.match(outcome)
    rest = outcome[opening.end() :][:1000] if opening else ""
    # A name may itself hold quotes and a "because", so the longest quoted one is tried first.
    ends = [found.start() for found in _BECAUSE.finditer(rest)]
    candidates = [rest[:end].rstrip(" .,") for end in (*ends, len(rest))]
    whole = (name for name in candidates if name[:1] != '"' or name.count('"') % 2 == 0)
    quoted = next(filter(None, map(_QUOTED.fullmatch, whole)), None)
    return clip((quoted[1] if quoted else candidates[0]).strip(), _LENGTH) or None


def option_named(choice: str, options: Sequence[str]) -> str | None:
    """Authors shorten a name when they repeat it. Only a match with no rival counts."""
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
    """With a space at the end, so that a prefix is always whole words."""
    return " ".join(re.findall(r"[\w+#]+", text.casefold())) + " "
