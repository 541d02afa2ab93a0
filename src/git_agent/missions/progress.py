"""Work out where a mission stands, what is in its way, and what to do next."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from git_agent.decisions.questions import CurrentWaitpoint, current_waitpoints, waivers
from git_agent.missions.checks import Check, checks_of
from git_agent.records import gate_subject
from git_agent.records.derived import created
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.change import Change
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.mission import lack_of_evidence, owing_evidence
from git_agent.rules.noes import No, noes_in
from git_agent.rules.stops import holding_mission
from git_agent.text import command, same_name


class Blocker(NamedTuple):
    id: str
    status: str
    reason: str


@dataclass(frozen=True)
class MissionProgress:
    """A mission's progress. Give it a legal snapshot, so that illegal steps do not count."""

    mission: Mission
    snapshot: Snapshot
    authority: GoverningPolicy
    now: datetime
    actor: str | None = None
    """Whose milestones come first in choosing the next step."""
    elsewhere: Collection[str] = ()
    """The ids, such as `MS-001`, of those that another branch has."""
    unlanded: Collection[str] = ()
    """The ids of those that this branch has passed, and the default branch lacks."""

    @property
    def done(self) -> list[Milestone]:
        return [one for one in self.mission.milestones if one.is_done]

    @property
    def ready(self) -> list[Milestone]:
        """Return the milestones that anyone could start, or take up again after a failure."""
        mission = self.mission
        idle = (one for one in mission.milestones if one.status in ("planned", "failed"))
        free = [one for one in idle if not mission.unmet_dependencies(one)]
        free = [one for one in free if one.id not in self.elsewhere]
        return free if mission.status == "active" else []

    def having(self, status: str) -> list[Milestone]:
        return [one for one in self.mission.milestones if one.status == status]

    def id_of(self, milestone: Milestone) -> str:
        return qualified(self.mission.id, milestone.id)

    @cached_property
    def waitpoints(self) -> list[CurrentWaitpoint]:
        return current_waitpoints(self.snapshot.waiting_in(self.mission.id), self.now)

    @cached_property
    def waivable(self) -> list[Milestone]:
        """Return the unfinished milestones whose waiver has been approved."""
        snapshot, authority = self.snapshot, self.authority
        statuses = (ApprovalStatus(one, snapshot, authority, self.now) for one in waivers(snapshot))
        gates = [status.decision.gate for status in statuses if not status.why_not_proceed()]
        left = (one for one in self.mission.milestones if not one.is_done)
        return [one for one in left if gates and gate_subject.waiver(self.id_of(one)) in gates]

    @cached_property
    def stops(self) -> list[Blocker]:
        """Return the noes that hold the mission up, here or on the default branch."""
        if self.mission.is_over or not self.authority.policy.needs_signatures:
            return []
        unchanged = Change(self.snapshot, self.snapshot, self.authority)
        found = (
            Blocker(no.decision_id, "stopped", str(no) if no.vote.signature else f"unsigned: {no}")
            for no in holding_mission(unchanged, self.mission.id, self.now)
            if no.vote.signature or not self._is_signed_too(no)
        )
        return list(dict.fromkeys(found))

    def _is_signed_too(self, stop: No) -> bool:
        return bool(noes_in(self.snapshot, self.authority).on_decision(stop.decision_id))

    @cached_property
    def blockers(self) -> list[Blocker]:
        found = [Blocker(one.id, status, self._reason(one)) for one, status in self.waitpoints]
        found += self.stops
        for milestone in (*self.having("blocked"), *self.having("failed")):
            found.append(Blocker(self.id_of(milestone), milestone.status, milestone.title))
        for milestone in self.having("in_progress"):
            for check in self._owed(milestone.id):
                if check.result:
                    reason = f"{check.assertion.text} ({check.result.outcome})"
                    found.append(Blocker(f"{check.subject} {check.assertion.id}", "failed", reason))
        for subject, assertion, result in self.regressions:
            reason = f"{assertion.text} ({result.outcome if result else ''})"
            found.append(Blocker(f"{subject} {assertion.id}", "regressed", reason))
        return found

    @cached_property
    def regressions(self) -> list[Check]:
        """Return the blocking checks of passed milestones whose latest result is a failure."""
        owed = (check for one in self.having("passed") for check in self._owed(one.id))
        return [] if self.mission.is_over else [check for check in owed if check.result]

    @property
    def next_step(self) -> str | None:
        """Return the command to run next, or None once the mission is over."""
        return None if self.mission.is_over else next(self._steps())

    def as_json(self) -> dict[str, object]:
        mission = self.mission
        return {
            "id": mission.id,
            "title": mission.title,
            "status": mission.status,
            "done": len(self.done),
            "total": len(mission.milestones),
            "in_progress": [self.id_of(one) for one in self.having("in_progress")],
            "ready": [self.id_of(one) for one in self.ready],
            "blockers": [one._asdict() for one in self.blockers],
            "next": self.next_step,
        }

    def step_in(self, milestone: Milestone) -> str:
        """Return the command that takes one unfinished milestone further."""
        if milestone in self.waivable:
            return command("milestone", "waive", self.id_of(milestone))
        if milestone.status != "in_progress":
            return command("milestone", "start", self.id_of(milestone))
        owed = self._owed(milestone.id)
        # A review comes last, once the rest has passed.
        owed = [check for check in owed if not check.assertion.reviewed] or owed
        in_words = (check for check in owed if not check.assertion.command)
        return next(map(_command_to_satisfy, in_words), self._submit(milestone.id))

    def _submit(self, milestone_id: str) -> str:
        return command("submit", qualified(self.mission.id, milestone_id), "--land")

    def _step_in_the_loop(self, milestone: Milestone) -> str:
        """Return `step_in`, but let `next --start` begin whatever is not someone else's."""
        is_free = milestone.status != "in_progress" and self._distance_from_actor(milestone) < 2
        return command("next", self.mission.id, "--start") if is_free else self.step_in(milestone)

    def _steps(self) -> Iterator[str]:
        """Yield the commands that would help, the most pressing first."""
        mission = self.mission
        if mission.status == "draft":
            yield command("mission", "activate", mission.id)
        if self.stops and not self.waitpoints:
            yield command("wait", self.stops[0].id)
        yield from map(self.step_in, self.waivable)
        if mission.status == "active":
            workable = [*self.having("in_progress"), *self.ready]
            workable = [one for one in workable if one.id not in self.elsewhere]
            yield from map(self._submit, self.unlanded)
            yield from map(self._step_in_the_loop, sorted(workable, key=self._distance_from_actor))
        yield from map(self._command_to_clear, self.waitpoints)
        if mission.status == "blocked":
            yield command("mission", "resume", mission.id)
        blocked = (one for one in self.having("blocked") if one.id not in self.elsewhere)
        yield from map(self.step_in, blocked)
        if self.elsewhere:
            yield command("next", mission.id, "--fetch")
        for id in owing_evidence(self.snapshot, mission):
            yield from map(_command_to_satisfy, self._owed(id))
        yield command("mission", "complete", mission.id)

    def _distance_from_actor(self, milestone: Milestone) -> int:
        return 0 if same_name(milestone.owner, self.actor) else 2 if milestone.owner else 1

    def _owed(self, milestone_id: str | None) -> list[Check]:
        checks = checks_of(self.snapshot, self.mission.id, milestone_id)
        return [check for check in checks if check.is_owed]

    def _reason(self, waitpoint: Waitpoint) -> str:
        decision = self.snapshot.decision(waitpoint.decision_id)
        cause = f"{decision.id} is {decision.status}: " if decision else ""
        return cause + waitpoint.reason

    def _command_to_clear(self, one: CurrentWaitpoint) -> str:
        decision = self.snapshot.decision(one.waitpoint.decision_id)
        if one.status == "expired":
            return command("waitpoint", "expire", one.waitpoint.id)
        if decision and decision.status == "open":
            return command("wait", decision.id)
        if decision and decision.status == "revision_requested":
            return command("decision", "reopen", decision.id, "--prompt", "TEXT")
        return command("waitpoint", "cancel", one.waitpoint.id) + "  # for an approver to run"


def unfinished_missions(snapshot: Snapshot) -> list[Mission]:
    """Return the missions that are not over, oldest first."""
    missions = (one for one in snapshot.all(Mission) if not one.is_over)
    return sorted(missions, key=created)


def _command_to_satisfy(check: Check) -> str:
    return lack_of_evidence(*check)[1] + ("  # for a reviewer" if check.assertion.reviewed else "")
