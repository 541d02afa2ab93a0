"""The part of `status` that spans branches: who has each milestone, and what it waits for."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from git_agent import style
from git_agent.board.board import Board
from git_agent.board.entries import QuestionCopy
from git_agent.board.last_fetch import last_fetch
from git_agent.missions.progress import MissionProgress
from git_agent.missions.team import Team, Work
from git_agent.records.mission import Milestone
from git_agent.records.model import timestamp
from git_agent.text import command, listed, one_line

_LANDING = "landing"


class MilestoneStatus(NamedTuple):
    work: Work
    waits_for: list[str]
    """The ids of dependencies, decisions and waitpoints, or `landing`."""

    @property
    def is_worth_a_row(self) -> bool:
        """Whether it is unfinished, has not landed, or has landed since this branch last merged."""
        return not self.work.has_landed or self.work.is_elsewhere

    @property
    def is_begun(self) -> bool:
        return bool(self.work.holder) or self.work.milestone.status != "planned"

    def as_json(self) -> dict[str, object]:
        work = self.work
        return {
            "id": work.id,
            "title": work.milestone.title,
            "status": work.milestone.status,
            "holder": work.holder,
            "branch": work.branch,
            "claimed_at": work.claim.at if work.claim else None,
            "last_activity": work.last_activity,
            "landed": work.has_landed,
            "waits_for": self.waits_for,
        }

    def row(self, now: datetime, *, is_active: bool) -> tuple[str, str, str]:
        work, milestone = self.work, self.work.milestone
        who = style.brief(work.holder or milestone.owner or "", 40)
        facts = [
            "landed; merge the default branch" if work.has_landed else who,
            work.branch and f"on {style.brief(work.branch, 60)}",
            work.last_activity and style.age(work.last_activity, now),
            self.waits_for and f"waits for {one_line(listed(self.waits_for, 4))}",
        ]
        remark = ", ".join(fact for fact in facts if isinstance(fact, str) and fact)
        is_ready = is_active and not self.is_begun and not self.waits_for
        state = "ready" if is_ready else style.state(milestone.status)
        title = style.brief(milestone.title, 60)
        return work.id, state, title + (style.faint(f" ({remark})") if remark else "")


class RemoteKnowledge(NamedTuple):
    """How old this clone's view of the team is, and whether the team has all of its own."""

    name: str
    fetched_at: str | None
    has_unshared: bool

    @classmethod
    def of(cls, board: Board) -> "RemoteKnowledge | None":
        if not board.remote:
            return None
        fetched = last_fetch(board)
        has_unshared = bool(board.unshared or (board.local_tip and not board.remote_tip))
        return cls(board.remote, timestamp(fetched) if fetched else None, has_unshared)

    def lines(self, now: datetime) -> Iterator[str]:
        age = style.age(self.fetched_at, now) if self.fetched_at else None
        known = f"was last fetched {age}" if age else "has not been fetched"
        yield style.faint(f"{one_line(self.name)} {known}; {command('status', '--fetch')} asks it.")
        if self.has_unshared:
            yield f"This clone has claims or votes that are not yet shared: {command('sync')}"


def milestone_statuses(
    team: Team | None, progress: MissionProgress, asked: Sequence[QuestionCopy]
) -> list[MilestoneStatus]:
    """Return each milestone of a mission, given the board's open questions.

    With no team, they are as the mission's own commit has them.
    """
    mission = progress.mission

    def alone(milestone: Milestone) -> Work:
        owner = milestone.owner if milestone.started_at else None
        return Work(progress.id_of(milestone), milestone, owner, has_landed=milestone.is_done)

    works = {
        one.id: team.work_on(mission, one) if team else alone(one) for one in mission.milestones
    }

    def waits_for(milestone: Milestone, work: Work) -> Iterator[str]:
        if work.has_landed:
            return
        if work.milestone.status == "planned":
            yield from mission.unmet_dependencies(milestone)
        if not work.milestone.is_done:
            yield from (stop.id for stop in progress.stops)
            for waitpoint, _ in progress.waitpoints:
                if waitpoint.task_id == work.id or mission.status == "blocked":
                    yield waitpoint.decision_id or waitpoint.id
        has_own_branch = team and work.branch and not team.claims.is_common(work.branch)
        for copy in asked:
            is_named = any(one.task_id == work.id for one in copy.waitpoints)
            if is_named or (has_own_branch and copy.branch == work.branch):
                yield copy.decision.id
        if work.milestone.is_done:
            yield _LANDING

    return [
        MilestoneStatus(works[one.id], list(dict.fromkeys(waits_for(one, works[one.id]))))
        for one in mission.milestones
    ]
