"""Select and order the lines of the log."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from time import gmtime, strftime
from typing import NamedTuple

from git_agent.errors import Refused
from git_agent.git.commits import commit_ids
from git_agent.history.commit_log import CommitLog, Entry
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from git_agent.rules.objection import FROM_THE_START, Objection, beside_a_record

_LINES_AT_ONCE = 256


class LogLine(NamedTuple):
    page: CommitLog
    entry: Entry
    objections: Sequence[Objection] = ()
    """For an approval, why it does not hold today."""

    @property
    def time(self) -> str:
        return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(self.page.time))

    def as_json(self) -> dict[str, object]:
        entry = self.entry
        names = ("imported", "illegal", "repair", "answered", "failed_checks")
        marks = {name: value for name in names if (value := getattr(entry, name))}
        return {
            "commit": self.page.oid,
            "time": self.time,
            "kind": entry.kind,
            "id": entry.id,
            "from": entry.source,
            "to": entry.target,
            "actor": entry.actor or None,
            "inferred": entry.inferred,
            **marks,
            **({entry.deed: True} if entry.deed else {}),
            **beside_a_record(self.objections),
            **({"note": entry.note} if entry.note else {}),
        }


class Filter(NamedTuple):
    id: str | None = None
    """A mission's id takes in its milestones."""
    kinds: Collection[str] = ()
    mission: str | None = None
    actor: str | None = None
    states: Collection[str] = ()
    since: float | None = None
    until: float | None = None

    def admits(self, page: CommitLog, entry: Entry) -> bool:
        return (
            self.id in (None, entry.id, entry.id.partition("/")[0])
            and (not self.kinds or entry.kind in self.kinds)
            and self.mission in (None, entry.mission)
            and (self.actor is None or self.actor.casefold() in entry.actor.casefold())
            and (not self.states or (entry.target in self.states and entry.source != entry.target))
            and (self.since is None or page.time >= self.since)
            and (self.until is None or page.time <= self.until)
        )


def full_id(project: ProjectView, tip: str, typed: str) -> str:
    """Complete a typed id. One that only history knows, such as a dropped milestone, counts."""
    from git_agent.records import lookup

    try:
        return lookup.find_any(project.state(tip).legal, typed)[0]
    except Refused:
        if any(lines(project, [tip], [], Filter(typed))):
            return typed
        raise


def lines(
    project: ProjectView, tips: Sequence[str], excluded: Sequence[str], wanted: Filter
) -> Iterator[LogLine]:
    """Yield the lines that match, newest first in the order of ancestry."""
    left = set(commit_ids(project.repo.git, tips, excluded)) if excluded else None
    for page in project.log_index.commits(tips):
        if left is None or page.oid in left:
            admitted = [entry for entry in page.entries if wanted.admits(page, entry)]
            yield from (LogLine(page, entry) for entry in _in_reading_order(page, admitted))
        if left is not None:
            left.discard(page.oid)
            if not left:
                return


def with_objections(lines: Iterator[LogLine], objections: Objections) -> Iterator[LogLine]:
    """Mark the approvals that no longer hold, a batch at a time so that a pager need not wait."""
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        against = objections.to(line.entry.id for line in batch if _is_an_approval(line.entry))
        for line in batch:
            found = against.get(line.entry.id, ()) if _is_an_approval(line.entry) else ()
            lapses = [one for one in found if one.kind not in FROM_THE_START]
            yield line._replace(objections=lapses) if lapses else line


def _is_an_approval(entry: Entry) -> bool:
    return entry.target == "approved" and not entry.is_edit and not entry.illegal


def _in_reading_order(page: CommitLog, entries: list[Entry]) -> list[Entry]:
    """Put the record that the commit's subject names first, and each one's newest step."""
    if len(entries) < 2:
        return entries
    named = page.subject.split()
    ranks = {
        entry.id: (named.index(entry.id) if entry.id in named else len(named), position)
        for position, entry in enumerate(entries)
    }
    newest_first = entries[::-1]
    return sorted(newest_first, key=lambda entry: ranks[entry.id])
