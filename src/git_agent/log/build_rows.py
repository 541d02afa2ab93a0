"""Turn records into the rows of a listing."""

import json
from collections.abc import Iterator

from git_agent.log.row import Row
from git_agent.records import layout
from git_agent.records.derived import as_shown, created
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Record
from git_agent.records.snapshot import Snapshot


def rows_under(snapshot: Snapshot, paths: list[str]) -> list[list[Row]]:
    """Return, for each path, the rows of that file or of the files in that folder."""
    groups = [list(_record_files(snapshot, path)) for path in paths]
    snapshot.load_all(Record, (file for group in groups for file, _ in group))
    return [[row for found in group for row in _rows(snapshot, *found)] for group in groups]


def _record_files(snapshot: Snapshot, path: str) -> Iterator[tuple[str, type[Record]]]:
    inside = (file for file, _ in snapshot.records.folder(path).files(f"{path}/"))
    for file in [path] if snapshot.file(path) else sorted(inside):
        place = layout.place_of(file)
        if place and place.model and issubclass(place.model, Record):
            yield file, place.model


def _rows(snapshot: Snapshot, path: str, model: type[Record]) -> Iterator[Row]:
    if problem := snapshot.problem(path):
        cause = f"{path}:{problem.line} cannot be read: {problem.cause}"
        yield Row(model.lifecycle.kind, path, problem=cause)
    elif record := snapshot.load(model, path):
        yield _row(record.id, as_shown(record), record)
        for milestone in record.milestones if isinstance(record, Mission) else ():
            yield _row(qualified(record.id, milestone.id), milestone, record)


def _row(id: str, record: Record, owner: Record) -> Row:
    return Row(
        *(record.lifecycle.kind, id, record.state, record.headline),
        mission=getattr(owner, "mission_id", None),
        created=created(owner),
        json=json.dumps(record.as_json()),
    )
