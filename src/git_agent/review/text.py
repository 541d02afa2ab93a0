"""Write a review for a terminal or a job's log.

Each line begins with our own words, so that users' text cannot start a `::` workflow command.
"""

from collections.abc import Iterable, Iterator

import click

from git_agent import style
from git_agent.review import wording
from git_agent.review.annotations import Annotation
from git_agent.review.review import Review
from git_agent.text import counted, one_line

_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}
_STEPS_SHOWN = 20


def render(review: Review) -> Iterator[str]:
    yield from map(wording.for_a_log, _steps(review))
    yield from annotation_lines(review.annotations)
    yield conclusion(review)


def annotation_lines(annotations: Iterable[Annotation]) -> Iterator[str]:
    for one in annotations:
        level = click.style(f"{one.level}:", fg=_COLOURS[one.level], bold=True)
        where = style.strong(f"{one_line(one.path)}:{one.span.first}")
        yield wording.for_a_log(f"{level} {where}: [{one.finding.rule.id}] {wording.cause(one)}")
        if fix := wording.fix(one):
            yield wording.for_a_log(f"  {style.faint('fix:')} {fix}")


def conclusion(review: Review) -> str:
    found = f"{counted(review.commits, 'commit')}, {wording.tally(review.annotations)}"
    return f"{one_line(wording.verdict(review))} at {style.commit(review.base)}: {found}."


def _steps(review: Review) -> Iterator[str]:
    yield from style.columns(
        [
            move.lifecycle.kind,
            style.strong(move.id),
            "edited"
            if move.source == move.target
            else f"{move.source} -> {style.state(move.target)}",
            style.faint(style.brief(move.after.headline, 60)),
        ]
        for move in review.moves[:_STEPS_SHOWN]
    )
    if len(review.moves) > _STEPS_SHOWN:
        yield f"and {counted(len(review.moves) - _STEPS_SHOWN, 'more record')}"
    if review.moves:
        yield ""
