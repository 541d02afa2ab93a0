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
    if summary.kept:
        yield style.strong("Kept as it is")
        for reason, paths in _by_reason(summary.kept).items():
            yield from (f"  {_some(paths)}", f"      {one_line(reason)}")
    if summary.left:
        yield style.strong("Not imported")
        for reason, paths in _by_reason(summary.left).items():
            yield from (f"  {one_line(path)}" for path in paths)
            yield f"      {one_line(reason)}"
    for path, ids in summary.missing.items():
        if ids:
            rows_left = f"{counted(len(ids), 'row')} with no file, and so no record"
            yield f"{one_line(path)} has {rows_left}: {_some(ids)}"


def _records(rows: Sequence[RecordRow]) -> Iterator[str]:
    cells = [(row.id, style.state(row.status), style.faint(one_line(row.path))) for row in rows]
    for row, line in zip(rows, style.columns(cells, "  "), strict=True):
        yield line
        yield from (f"      {one_line(note)}" for note in row.notes)


def _by_reason(rows: Sequence[FileRow]) -> dict[str, list[str]]:
    """Group the paths by their reason, and by the folder that keeps them."""
    groups: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        path = row.at or ""
        folder = "/".join(path.split("/")[: 3 if "/originals/" in path else 2])
        groups[row.reason + (f" (in {folder})" if folder else "")].append(row.path)
    return groups


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(style.brief(name, 80) for name in names[:_NAMES_SHOWN])
    more = len(names) - _NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown
