"""The lines of the log that one commit makes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from git_agent.history.replay import Judged
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import sha256
from git_agent.rules.catalog import Scope
from git_agent.rules.checker import Report
from git_agent.rules.move import Move
from git_agent.text import clip, one_line


class Entry(NamedTuple):
    kind: str
    id: str
    source: str
    target: str
    actor: str
    title: str
    mission: str | None
    version: str = ""
    """Tells two edits apart, since they have no change of state to go by."""
    inferred: bool = False
    imported: bool = False
    illegal: bool = False
    repair: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for the copies of one step that a squash or a cherry-pick leaves."""
        return self.id, self.source, self.target, self.version


def entries_of(judged: Judged) -> Iterator[Entry]:
    """What really happened, legal or not, oldest first."""
    if judged.report is None:
        return
    commit, state, report = judged.commit, judged.state, _of_actual_states(judged, judged.report)
    moves = {move.id: move for move in report.moves}
    at_fault = {one.path for one in state.standing if one.rule.scope is not Scope.MESSAGE}
    mended = judged.parents[0].held
    for step in report.steps(commit.author):
        move = moves[step.id]
        is_repair = move.path in mended and state.actual.file(move.path) == mended[move.path]
        yield Entry(
            *(step.lifecycle.kind, step.id, step.source, step.target, step.actor),
            title=clip(one_line(move.after.headline), 200),
            mission=_mission_of(move),
            version=sha256(move.after.canonical())[:12] if step.is_edit else "",
            inferred=step.inferred and not is_repair,
            imported=step.imported,
            illegal=move.path in at_fault or move.path in state.held,
            repair=is_repair,
        )


def _of_actual_states(judged: Judged, report: Report) -> Report:
    if not any(parent.held for parent in judged.parents):
        return report
    changes = [replace(report.changes[0], before=parent.actual) for parent in judged.parents]
    return replace(report, changes=changes)


def _mission_of(move: Move[Any]) -> str | None:
    if isinstance(move.after, Mission | Milestone):
        return move.id.partition("/")[0]
    return getattr(move.after, "mission_id", None)
