"""Run again the commands that were reported as passed, for `validate --check`.

Nothing is written, so CI needs no identity or branch.
"""

from collections.abc import Iterator

from git_agent.history.project import ProjectView
from git_agent.missions.runner import Attempt, Runner
from git_agent.records import lookup
from git_agent.records.contract import Assertion
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.rules.change import moves
from git_agent.rules.mission import owing_evidence

AssertionOf = tuple[str, Assertion]


def repeat(
    project: ProjectView, subject: str | None, since: str | None, runner: Runner
) -> list[Attempt]:
    """Run the commands of the legal contract, so that an illegal edit hides no failure."""
    repo, tip = project.repo, project.tip()
    snapshot = project.state(tip).legal
    statuses = ("active", "blocked", "completed") if since else ("active", "blocked")
    if subject:
        claims = list(_named(snapshot, *lookup.find_section(snapshot, subject)))
    else:
        missions = (one for one in snapshot.all(Mission) if one.status in statuses)
        claims = [claim for one in missions for claim in _reported(snapshot, one)]
    if since:
        base = repo.commit(since)
        before = repo.snapshot(repo.merge_base(base, tip) or base)
        affected = _affected(before, snapshot)
        claims = [(id, assertion) for id, assertion in claims if id in affected]
    return runner.run_all(repo, (claim for claim in claims if claim[1].command))


def _affected(before: Snapshot, after: Snapshot) -> set[str]:
    """Return the ids of the missions and milestones whose evidence a change reports or may undo."""
    ids = {move.id for move in moves(before, after, before.changed_paths(after))}
    has_new_code = before.code_digest != after.code_digest
    for mission in after.all(Mission):
        earlier = before.mission(mission.id)
        if not (earlier and earlier.is_over) and (has_new_code or mission.is_over):
            ids.update(qualified(mission.id, id) for id in (None, *mission.by_id))
    return ids


def _named(snapshot: Snapshot, mission: Mission, milestone_id: str | None) -> Iterator[AssertionOf]:
    """Yield the assertions of a mission or a milestone, whatever their results so far."""
    for section in [milestone_id] if milestone_id else owing_evidence(snapshot, mission):
        for assertion in snapshot.contract(mission.id).section(section).assertions:
            yield qualified(mission.id, section), assertion


def _reported(snapshot: Snapshot, mission: Mission) -> Iterator[AssertionOf]:
    """Yield the assertions that should pass by now.

    A mission's own commands fail until its work is done, so they count only once a pass is
    reported.
    """
    evidence = snapshot.evidence(mission.id, None)
    for id, assertion in _named(snapshot, mission, None):
        if id != mission.id or ((latest := evidence.latest(assertion)) and latest.passed):
            yield id, assertion
