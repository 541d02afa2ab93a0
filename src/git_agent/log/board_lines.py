"""The lines of one record's log that only the board holds so far."""

from collections.abc import Iterator

from git_agent.decisions.locating import Located
from git_agent.history.commit_log import CommitLog, Entry
from git_agent.history.log_entries import deed_of
from git_agent.history.project import ProjectView
from git_agent.log.query import LogLine
from git_agent.records.decision import Decision
from git_agent.records.lifecycle import NEW
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.rules.noes import noes_in
from git_agent.rules.tally import is_answered


def board_lines(project: ProjectView, tip: str, id: str, found: Located | None) -> list[LogLine]:
    """Return them newest first. `found` is the question, if the commit at hand lacks it."""
    snapshot, authority = (found.snapshot, found.authority) if found else project.at(tip)
    told: list[tuple[str, Entry]] = []
    if decision := snapshot.decision(id):
        told += _steps(decision, snapshot, None if found and not found.tip else snapshot.stored)
    noes = noes_in(snapshot, authority)
    unrecorded = {
        no.statement.digest: no.statement
        for no in (*noes.on_decision(id), *noes.blocking(id))
        if no.vote not in snapshot.stored.votes(no.decision_id)
        if no.vote in project.board.votes(no.decision_id)
    }
    told += ((said.at, entry) for said in unrecorded.values() if (entry := deed_of(said, snapshot)))
    commit = next(iter(project.board.tips), tip)

    def line(at: str, entry: Entry) -> LogLine:
        time = int(instant(at).timestamp())
        return LogLine(CommitLog(commit, (), 0, time, "on the board", True, [entry], {}, {}), entry)

    told.sort(key=lambda one: instant(one[0]))
    return [line(*one) for one in reversed(told)]


def _steps(
    decision: Decision, snapshot: Snapshot, stored: Snapshot | None
) -> Iterator[tuple[str, Entry]]:
    """Yield each step that the files lack, with its time."""
    id, about = decision.id, (decision.prompt, decision.mission_id)
    if stored is None:
        yield decision.created_at, Entry("decision", id, NEW, "open", decision.requested_by, *about)
    is_recorded = stored is not None and stored.decision(id) == decision
    if decision.resolved_by and decision.resolved_at and not is_recorded:
        verdict = Entry("decision", id, "open", decision.status, decision.resolved_by, *about)
        yield decision.resolved_at, verdict._replace(answered=is_answered(decision, snapshot))
