"""Say in a few words what each line of the log did."""

from typing import NamedTuple

from git_agent.git.repository import Repository
from git_agent.log.query import LogLine
from git_agent.records.snapshot import Snapshot
from git_agent.text import counted


class TimelineEvent(NamedTuple):
    line: LogLine
    words: str
    tone: str
    """The state whose colour it takes."""
    detail: str


def event_of(repo: Repository, line: LogLine) -> TimelineEvent:
    entry = line.entry
    if entry.deed or not entry.is_edit:
        name = entry.deed or entry.shown_target
        return TimelineEvent(line, name.replace("_", " "), name, entry.title)
    after, parents = repo.snapshot(line.page.oid), list(map(repo.snapshot, line.page.parents))
    describe = _new_vote if entry.kind == "decision" else _new_results
    is_known = entry.kind in ("decision", "mission", "milestone")
    return (is_known and describe(line, after, parents)) or TimelineEvent(
        line, "edited", "", entry.title
    )


def _new_vote(line: LogLine, after: Snapshot, parents: list[Snapshot]) -> TimelineEvent | None:
    id = line.entry.id
    known = [vote.statement for parent in parents for vote in parent.votes(id)]
    new = [vote.statement for vote in after.votes(id) if vote.statement not in known]
    return TimelineEvent(line, f"vote to {new[0].verdict}", "", line.entry.title) if new else None


def _new_results(line: LogLine, after: Snapshot, parents: list[Snapshot]) -> TimelineEvent | None:
    mission_id, _, milestone_id = line.entry.id.partition("/")
    subject = mission_id, milestone_id or None
    known = [result for parent in parents for result in parent.evidence(*subject).results]
    new = [result for result in after.evidence(*subject).results if result not in known]
    if failed := [result for result in new if not result.passed]:
        words = "check failed" if len(failed) == 1 else f"{len(failed)} checks failed"
        return TimelineEvent(line, words, "failed", f"{failed[0].text} ({failed[0].outcome})")
    if not new:
        return None
    if all(result.command is None for result in new):
        return TimelineEvent(line, "attested", "attested", new[0].text)
    return TimelineEvent(line, f"{counted(len(new), 'check')} passed", "passed", line.entry.title)
