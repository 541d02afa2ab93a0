"""Find the milestones that an actor could start without repeating someone's work."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import fetch_all, fetch_option, reader_option
from git_agent.git.tips import TipDiff, diffs_from, tips
from git_agent.history.project import ProjectView
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.records import layout, lookup
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.text import same_name


class ReadyMilestone(NamedTuple):
    mission: Mission
    milestone: Milestone
    command: str
    taken: str | None
    """Why it is not for this actor."""

    @property
    def id(self) -> str:
        return qualified(self.mission.id, self.milestone.id)

    def as_json(self) -> dict[str, object]:
        own = {"id": self.id, "mission_id": self.mission.id, "command": self.command}
        return {**own, **self.milestone.as_json()}


def ready_milestones(
    project: ProjectView, tip: str, actor: str | None, mission: str | None, now: datetime
) -> list[ReadyMilestone]:
    """Return every ready milestone, with those assigned to the actor first."""
    legal, authority = project.at(tip)
    missions = [lookup.find(legal, Mission, mission)] if mission else unfinished_missions(legal)
    ready = [
        progress
        for one in missions
        if (progress := MissionProgress(one, legal, authority, now)).ready
    ]
    if not ready:
        return []
    others = list(diffs_from(project.repo, tip, tips(project.repo)))
    trunk = project.trunk
    fork = project.repo.merge_base(tip, trunk) if trunk else None
    sides = project.repo.snapshot(fork), project.repo.snapshot(trunk)
    found = []
    for progress in ready:
        one = progress.mission
        elsewhere = list(_versions_of(one, legal, others))
        for milestone in progress.ready:
            owner = _owner(one, milestone, *sides)
            is_free = owner is None or same_name(owner, actor)
            taken = _started(milestone, elsewhere) or (None if is_free else f"assigned to {owner}")
            step = progress.step_in(milestone)
            found.append(ReadyMilestone(one, milestone.evolve(owner=owner), step, taken))
    return sorted(found, key=lambda one: not same_name(one.milestone.owner, actor))


def _versions_of(
    mission: Mission, here: Snapshot, others: list[TipDiff]
) -> Iterator[tuple[str, Mission]]:
    path = layout.mission(mission.id)
    places = {file: one.tips[0].label for one in others if (file := one.changed.get(path))}
    for file, place in places.items():
        version = here.blob_cache.parse(path, file)
        if isinstance(version, Mission) and version.created_at == mission.created_at:
            yield place, version


def _started(milestone: Milestone, elsewhere: list[tuple[str, Mission]]) -> str | None:
    for place, mission in elsewhere:
        theirs = mission.by_id.get(milestone.id)
        if theirs is None or theirs.status == "planned":
            continue
        # A branch that left before a failure still shows that same attempt as under way.
        is_same_attempt = milestone.status == "failed" and theirs.owner == milestone.owner
        if theirs.is_done or not is_same_attempt:
            return f"{theirs.status} on {place}"
    return None


def _owner(mission: Mission, milestone: Milestone, fork: Snapshot, trunk: Snapshot) -> str | None:
    """Return the milestone's owner.

    An assignment on the default branch holds even before this branch has merged it.
    """
    old, new = (side.locate(qualified(mission.id, milestone.id))[1] for side in (fork, trunk))
    if isinstance(new, Milestone) and new.owner != getattr(old, "owner", None):
        return new.owner
    return milestone.owner


_REASONS_SHOWN = 10


@as_tool("reads", cli_only=["fetch"])
@operation("next")
@click.argument("mission", metavar="[M]", required=False)
@fetch_option
@reader_option
def next_command(console: Console, mission: str | None, fetch: bool, actor: str | None) -> int:
    """List the milestones that are ready for you.

    Those assigned to someone else, or started in another worktree or branch, are left out.
    """
    code, project = fetch_all(console) if fetch else 0, console.project()
    console.read(project)
    found = ready_milestones(
        project, project.tip(), console.reader(actor), mission, datetime.now(UTC)
    )
    free = [one for one in found if not one.taken]
    ready, taken = (
        [one.as_json() for one in free],
        {one.id: one.taken for one in found if one.taken},
    )
    console.answer(ready, _lines(free), for_tool=lambda: {"ready": ready, "taken": taken})
    for one in () if free or console.wants_json else found[:_REASONS_SHOWN]:
        console.notice(f"{one.id} is {one.taken}")
    return code


def _lines(free: list[ReadyMilestone]) -> Iterator[str]:
    yield from style.columns((one.id, style.brief(one.milestone.title), _note(one)) for one in free)
    if free:
        yield f"{style.faint('next:')} {free[0].command}"
    else:
        yield "No milestone is ready for you. What others have finished counts once you merge it."


def _note(one: ReadyMilestone) -> str:
    if one.milestone.status == "failed":
        return f"{style.state('failed')} before"
    return "assigned to you" if one.milestone.owner else ""
