"""Read the board's claims: which still hold, and which are this branch's."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from git_agent import clock, style
from git_agent.board.board import Board
from git_agent.board.entries import Claim
from git_agent.errors import Refused
from git_agent.git import worktree_id
from git_agent.git.tips import Tip, tips
from git_agent.history.project import ProjectView
from git_agent.records.mission import Milestone, Mission
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, one_line

if TYPE_CHECKING:
    from git_agent.board.draft import BoardDraft

DETACHED = "HEAD"
"""What a claim names in place of a branch, when it was made on none."""


def held_by(claim: Claim) -> Refused:
    """Return the refusal of work on a milestone that another branch has claimed."""
    return Refused(
        f"{claim.id} is held by {holder(claim)}",
        f"start another: {command('next', '--start')}",
        f"if that work has stopped: {command('milestone', 'start', claim.id, '--take')}",
    )


def holder(claim: Claim) -> str:
    """Return words such as `agent:a on topic, since 2026-03-01 09:30 +0000 (5m ago)`."""
    since = f"{style.time(claim.at)} ({style.age(claim.at, clock.now())})"
    return f"{style.brief(claim.actor)} on {style.brief(claim.branch)}, since {since}"


def milestone_in(snapshot: Snapshot, id: str) -> Milestone | None:
    record = snapshot.locate(id)[1]
    return record if isinstance(record, Milestone) else None


def is_work_of(claim: Claim, milestone: Milestone | None) -> bool:
    """Return whether this version of the milestone holds the start that the claim was made for."""
    return bool(milestone and milestone.started_at and milestone.started_at == claim.started_at)


def _is_before(one: str | None, other: str | None) -> bool:
    return bool(one and other and datetime.fromisoformat(one) < datetime.fromisoformat(other))


class Claims:
    """The claims as last fetched, seen from one worktree. Make a new one after a fetch."""

    def __init__(self, project: ProjectView, board: Board | None = None) -> None:
        self.project, self.repo = project, project.repo
        self.board = board or project.board

    @classmethod
    def in_draft(cls, draft: "BoardDraft") -> "Claims":
        """Return the claims that an edit of the board starts from, after its fetch."""
        return cls(ProjectView(draft.board.repo), draft.board)

    @cached_property
    def branch(self) -> str:
        return self.repo.head_branch() or DETACHED

    @cached_property
    def worktree(self) -> str | None:
        return worktree_id.read(self.repo)

    @cached_property
    def tips(self) -> list[Tip]:
        return tips(self.repo)

    @cached_property
    def here(self) -> Snapshot:
        return self.project.replayed(self.project.tip()).legal

    @cached_property
    def landed(self) -> Snapshot:
        """The records of the default branch, as the remote has it if there is one."""
        tip = self.project.landed_tip
        return self.project.replayed(tip).legal if tip else self.repo.snapshot(None)

    def is_common(self, branch: str) -> bool:
        """Return whether every clone may be on a branch of this name, so that it tells nothing."""
        default = self.project.default_branch
        return branch == DETACHED or (default is not None and branch == default.name)

    def on(self, id: str) -> Claim | None:
        """Return the claim that holds a milestone."""
        claim = self.last_on(id)
        return claim if claim and not claim.released and not self.has_ended(claim) else None

    def last_on(self, id: str) -> Claim | None:
        """Return a milestone's last claim, even if it has been released or has ended."""
        return self.board.last_claim(*id.split("/"))

    def release_of(self, id: str) -> Claim | None:
        """Return a milestone's last claim, if that was released."""
        claim = self.last_on(id)
        return claim if claim and claim.released else None

    def has_ended(self, claim: Claim) -> bool:
        mission = self.landed.mission(claim.mission_id)
        milestone = mission.by_id.get(claim.milestone_id) if mission else None
        if mission is None or mission.is_over or milestone is None:
            return bool(mission and mission.is_over)
        # A reopening starts the milestone anew, and may be on the claim's branch alone.
        if milestone.is_done:
            return is_work_of(claim, milestone) or not _is_before(
                milestone.completed_at, claim.started_at
            )
        return bool(milestone.reopened) and _is_before(claim.started_at, milestone.started_at)

    def drop_ended(self, draft: "BoardDraft") -> list[Claim]:
        """Drop and return the claims whose milestone's end has reached the default branch."""
        ended = list(filter(self.has_ended, self.board.claims()))
        for claim in ended:
            draft.drop(claim)
        return ended

    def was_made_here(self, claim: Claim) -> bool:
        return self.worktree is not None and claim.worktree == self.worktree

    def is_own(self, claim: Claim) -> bool:
        """Return whether the claim is this branch's. Two clones may use one name for two."""
        has_the_work = is_work_of(claim, milestone_in(self.here, claim.id))
        # With no remote there is no other clone: the folder was moved or copied.
        is_moved = not self.board.remote and claim.branch == self.branch != DETACHED
        if not self.was_made_here(claim) and not is_moved:
            return claim.branch == self.branch and has_the_work and not self.is_common(self.branch)
        if claim.branch == self.branch:
            return True
        # The claim follows its work to a branch that was made for it, or renamed.
        return has_the_work and (
            self.is_common(claim.branch)
            or all((tip.kind, tip.branch) != ("local", claim.branch) for tip in self.tips)
        )

    def own(self) -> list[Claim]:
        """Return this branch's claims, oldest first."""
        return [claim for claim in self._held if self.is_own(claim)]

    def losses(self) -> Iterator[str]:
        """Yield a notice for each milestone that this branch has begun and another now holds."""
        for claim in self._held:
            begun = milestone_in(self.here, claim.id)
            if not begun or not begun.started_at or self.is_own(claim):
                continue
            is_only_here = begun != milestone_in(self.landed, claim.id)
            if claim.taken_from == self.branch:
                yield f"{claim.id} was taken from {one_line(self.branch)} by {holder(claim)}"
            elif is_only_here and not is_work_of(claim, begun):
                yield f"{claim.id} was begun here too, but it is held by {holder(claim)}"

    @cached_property
    def _held(self) -> list[Claim]:
        missions = self.here.all(Mission) if self.board.exists else ()
        found = (claim for mission in missions for claim in self.board.claims(mission.id))
        held = (claim for claim in found if not self.has_ended(claim))
        return sorted(held, key=lambda claim: datetime.fromisoformat(claim.at))
