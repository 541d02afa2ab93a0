"""GitHub's workflow commands."""

from collections.abc import Iterator

from git_agent.review import text, wording
from git_agent.review.annotations import LEVELS, Annotation
from git_agent.review.review import Review
from git_agent.text import counted, printable

_SHOWN_PER_LEVEL = 10
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_MESSAGE = str.maketrans(_IN_MESSAGE)
_PROPERTY = str.maketrans(_IN_MESSAGE | {":": "%3A", ",": "%2C"})


def render(review: Review) -> Iterator[str]:
    """A step shows ten of each level and drops the rest unsaid, so the tenth counts them."""
    unshown: list[Annotation] = []
    for level in LEVELS:
        annotations = [one for one in review.annotations if one.level == level]
        shown, rest = annotations[:_SHOWN_PER_LEVEL], annotations[_SHOWN_PER_LEVEL:]
        more = f"\nAnd {counted(len(rest), f'more {level}')}, in this step's log." if rest else ""
        yield from (_command(one, more if one is shown[-1] else "") for one in shown)
        unshown += rest
    yield from text.annotation_lines(unshown)
    yield text.conclusion(review)


def _command(annotation: Annotation, ending: str) -> str:
    properties = {
        "file": printable(annotation.path),
        "line": str(annotation.span.first),
        "endLine": str(annotation.span.last),
        "title": annotation.finding.rule.id,
    }
    listed = ",".join(f"{key}={value.translate(_PROPERTY)}" for key, value in properties.items())
    message = (wording.message(annotation) + ending).translate(_MESSAGE)
    return wording.for_a_log(f"::{annotation.level} {listed}::{message}")
