"""The ways in which an ADR is retired without its status being edited."""

import re
from collections.abc import Iterator

from git_agent.importing.adr_status import SUPERSEDED_BY
from git_agent.importing.page import Line

_TITLE_TAG = re.compile(r"[\[(](?:super[sc]eded|deprecated|obsolete|rejected|withdrawn)[\])]", re.I)
_BANNER = re.compile(
    r"(?:\W*(?:note|warning|update)\W+)?\W*this (?:adr|decision|record|proposal|document)"
    r" (?:is|was|has been)(?: now| since)? (?=super[sc]ee?ded|replaced|deprecated)",
    re.I,
)
_NOTHING = re.compile(
    r"[\W_]*(?:$|(?:none|nothing|no|not|n/?a|null|tbd|if|(?:adr\W)?(?:x+|n+))\b)"
    r"| ?[-–—] \(| [a-z ]{4,20}: ",  # a dash with a remark, or the next field
    re.I,
)


def tags_in(title: str) -> list[Line]:
    return [Line(tag[1:-1]) for tag in _TITLE_TAG.findall(title)]


def banners_in(lines: list[Line]) -> Iterator[Line]:
    for line in lines:
        opens_a_sentence = not line.continues or line.text[0].isupper()
        if opening := _BANNER.match(line.text):
            yield line._replace(text=line.text[opening.end() :])
        elif opens_a_sentence and SUPERSEDED_BY.match(line.text):
            yield line


def is_a_blank_field(line: Line) -> bool:
    """Many templates give every ADR a `Superseded by:`, to hold a dash or a remark until then."""
    field = SUPERSEDED_BY.match(line.text)
    return field is not None and _NOTHING.match(line.text, field.end()) is not None
