"""Gather the parts of a handoff that the repository already knows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from git_agent.git import index
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.missions.checks import Check, checks_in_play, checks_of
from git_agent.missions.progress import MissionProgress
from git_agent.records import handoff, layout
from git_agent.records.derived import current_milestone
from git_agent.records.handoff import Artifacts, CommandRun, Verification
from git_agent.records.mission import Milestone, qualified
from git_agent.records.model import instant
from git_agent.records.run import COMMAND, Run
from git_agent.records.snapshot import Snapshot
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.runs import queries
from git_agent.runs.execute import OMITTED
from git_agent.text import clip, printable, same_name

_MOST_ITEMS = 100


@dataclass(frozen=True)
class HandoffFacts:
    repo: Repository
    snapshot: Snapshot
    authority: GoverningPolicy
    mission_id: str | None
    milestone_id: str | None
    actor: str

    @property
    def task(self) -> str | None:
        if self.mission_id:
            return qualified(self.mission_id, self.milestone_id)
        return next((run.task_id or run.id for run in reversed(self._runs)), None)

    @property
    def next_step(self) -> str | None:
        if self._mission and self._milestone and not self._milestone.is_done:
            return self._mission.step_in(self._milestone)
        return self._mission.next_step if self._mission else None

    @property
    def progress(self) -> handoff.Progress:
        mission = self._mission.mission if self._mission else None
        milestones = mission.milestones if mission else []
        current = self._milestone or (current_milestone(mission) if mission else None)
        activity = next((run.activity for run in reversed(self._runs) if run.activity), None)
        running = (_step(one) for one in milestones if one.status == "in_progress")
        return handoff.Progress(
            current_step=_step(current) if current else activity or "none",
            completed_steps=_capped(_step(one) for one in milestones if one.is_done),
            in_progress="; ".join(_capped(running)) or activity or "",
            remaining_steps=_capped(_step(one) for one in milestones if not one.is_done),
        )

    @property
    def artifacts(self) -> Artifacts:
        base, mission_id = self._base(), self.mission_id
        changes = self.repo.snapshot(base).code_changes(self.snapshot) if base else []
        page = layout.plan_page(mission_id) if mission_id else ""
        if mission_id and self.milestone_id:
            page = layout.milestone_page(mission_id, self.milestone_id)
        return Artifacts(
            completed=_capped(printable(change.path) for change in changes if change.after),
            context_snapshot_ref=layout.mission(mission_id) if mission_id else "",
            markdown_ref=page,
            artifact_refs=[layout.run(run.id) for run in self._runs[-_MOST_ITEMS:]],
        )

    @property
    def has_uncommitted_code(self) -> bool:
        return bool(index.status(self.repo))

    def verification(self, also_failing: Sequence[str]) -> Verification:
        commands = self._commands()
        failed = [check for check in self._checks if check.status == "failed"]
        explained = {check.assertion.command for check in failed}
        others = (one for one in commands if one.exit_code and one.command not in explained)
        failures = [check.summary for check in failed]
        failures += [f"exit {one.exit_code}: {one.command}" for one in others]
        needed = (check.assertion.command for check in self._checks if check.is_owed)
        return Verification(
            commands_run=commands,
            commands_needed=_capped(dict.fromkeys(filter(None, needed))),
            known_failures=[*also_failing, *_capped(failures)],
        )

    def _commands(self) -> list[CommandRun]:
        """Return the latest commands, each once, with the exit code of its last run.

        A line that omits arguments may stand for several commands, so each of its codes is kept.
        """
        events = (event for run in self._runs for event in run.events_of(COMMAND))
        results = (check.result for check in self._checks if check.result)
        seen = [(one.at, one.detail("command"), one.detail("exit_code")) for one in events]
        seen += [(one.at, one.command, one.exit_code) for one in results]
        last: dict[tuple[str, int | None], CommandRun] = {}
        for _, line, code in sorted(seen, key=lambda one: instant(one[0])):
            if isinstance(line, str) and isinstance(code, int | None):
                key = line, code if OMITTED in line.split() else None
                last.pop(key, None)
                last[key] = CommandRun(command=line, exit_code=code)
        return list(last.values())[-_MOST_ITEMS:]

    @cached_property
    def _mission(self) -> MissionProgress | None:
        mission = self.snapshot.mission(self.mission_id)
        now = datetime.now(UTC)
        return (
            MissionProgress(mission, self.snapshot, self.authority, now, self.actor)
            if mission
            else None
        )

    @property
    def _milestone(self) -> Milestone | None:
        return self._mission.mission.by_id.get(self.milestone_id or "") if self._mission else None

    @cached_property
    def _checks(self) -> list[Check]:
        if self.mission_id and self.milestone_id:
            return checks_of(self.snapshot, self.mission_id, self.milestone_id)
        return checks_in_play(self.snapshot, self._mission.mission) if self._mission else []

    @cached_property
    def _runs(self) -> list[Run]:
        """Return anyone's runs on this milestone, and the actor's runs that name none."""
        runs = queries.runs_in(self.snapshot, self.mission_id)
        own = [run for run in runs if same_name(run.agent_id, self.actor)]
        if not (self.mission_id and self.milestone_id):
            return own
        task = qualified(self.mission_id, self.milestone_id)
        return [run for run in runs if run.task_id == task or (not run.task_id and run in own)]

    def _base(self) -> str | None:
        """Return where the work began: the fork from the default branch, or the first run."""
        trunk, head = default_branch(self.repo), self.repo.head_ref()
        if trunk and trunk.ref != head:
            return self.repo.merge_base(trunk.tip, "HEAD")
        first = next((run.base_commit for run in self._runs if run.base_commit), None)
        return self.repo.find_commit(first) if first else None


def _step(milestone: Milestone) -> str:
    return f"{milestone.id} {milestone.status}: {clip(milestone.title, 200)}"


def _capped(texts: Iterable[str]) -> list[str]:
    every = list(texts)
    rest = [f"and {len(every) - _MOST_ITEMS} more"] if len(every) > _MOST_ITEMS else []
    return [*every[:_MOST_ITEMS], *rest]
