"""The report of an import, for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from git_agent.actions.imports.summary import FileRow, RecordRow, Summary
from git_agent.render import style
from git_agent.text import counted, one_line

_NAMES_SHOWN = 3


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary.converted:
        yield style.strong("Converted")
        yield from _records(summary.converted)
    if summary.present:
        yield style.strong("Here already") + f": {counted(len(summary.present), 'record')}"
        yield from _records([row for row in summary.present if row.notes])
    for title, rows in (("Kept as it is", summary.kept), ("Not imported", summary.left)):
        if rows:
            yield style.strong(title)
            yield from _files(rows)
    for path, ids in summary.missing.items():
        if ids:
            rows_left = f"{counted(len(ids), 'row')} with no file, and so no record"
            yield f"{one_line(path)} has {rows_left}: {_some(ids)}"


def _records(rows: Sequence[RecordRow]) -> Iterator[str]:
    cells = [(row.id, style.state(row.status), style.faint(one_line(row.path))) for row in rows]
    for row, line in zip(rows, style.columns(cells, "  "), strict=True):
        yield line
        yield from (f"      {one_line(note)}" for note in row.notes)


def _files(rows: Sequence[FileRow]) -> Iterator[str]:
    """One entry for each reason and place."""
    groups: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        path = row.at or ""
        folder = "/".join(path.split("/")[: 3 if "/originals/" in path else 2])
        groups[row.reason + (f" (in {folder})" if folder else "")].append(row.path)
    for reason, paths in groups.items():
        yield f"  {_some(paths)}"
        yield f"      {one_line(reason)}"


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(style.brief(name, 80) for name in names[:_NAMES_SHOWN])
    more = len(names) - _NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown
