"""Print the log for a terminal."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from time import localtime, strftime

from git_agent import style
from git_agent.log.query import LogLine
from git_agent.text import clip, one_line

_MARKS = ("inferred", "imported", "illegal", "repair")


def one_per_step(lines: Iterable[LogLine]) -> Iterator[str]:
    return (f"{style.commit(line.page.oid)} {_step(line)}" for line in lines)


def by_commit(lines: Iterable[LogLine]) -> Iterator[str]:
    for index, (page, group) in enumerate(groupby(lines, lambda line: line.page)):
        if index:
            yield ""
        time = strftime("%Y-%m-%d %H:%M %z", localtime(page.time))
        yield f"{style.commit(page.oid)} {style.faint(time)} {one_line(page.subject)}"
        for line in group:
            yield f"    {_step(line)}"


def _step(line: LogLine) -> str:
    entry, lapses = line.entry, (style.state(one.kind) for one in line.objections)
    marks = ", ".join([*(mark for mark in _MARKS if getattr(entry, mark)), *lapses])
    if entry.deed:
        told = f"{style.strong(entry.id)} {style.state(entry.deed)} by {one_line(entry.actor)}"
    else:
        told = style.step(entry.id, entry.source, entry.target, entry.actor)
    title = style.faint(one_line(entry.note) or clip(entry.title, 60))
    return f"{told} ({marks})  {title}" if marks else f"{told}  {title}"
