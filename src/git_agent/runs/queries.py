"""Find runs, handoffs and conversations by what they belong to."""

from git_agent.errors import BadUsage
from git_agent.git import file_history
from git_agent.git.repository import Repository
from git_agent.missions.progress import unfinished_missions
from git_agent.records import layout, lookup
from git_agent.records.conversation import Conversation
from git_agent.records.derived import created
from git_agent.records.handoff import Handoff
from git_agent.records.mission import Milestone, Mission
from git_agent.records.run import HANDOFF_ACCEPTED, Run
from git_agent.records.snapshot import Snapshot
from git_agent.text import listed, same_name


class SeveralMissions(BadUsage):
    """No mission was named, and more than one could be meant."""


def runs_in(snapshot: Snapshot, mission_id: str | None) -> list[Run]:
    """Return a mission's runs, oldest first."""
    return sorted((run for run in snapshot.all(Run) if run.mission_id == mission_id), key=created)


def last_handoff(
    repo: Repository, tip: str, snapshot: Snapshot, mission_id: str | None
) -> Handoff | None:
    """Return the handoff that history added last. The writers' clocks order only a squash."""
    handoffs = [one for one in snapshot.all(Handoff) if one.mission_id == mission_id]
    if len(handoffs) > 1:
        by_path = {layout.path_of(one): one for one in handoffs}
        folder = layout.path_of(handoffs[0]).rpartition("/")[0]
        commits = file_history.additions(repo.git, tip, folder)
        added = ([by_path[path] for path in paths if path in by_path] for paths in commits)
        handoffs = next(filter(None, added), handoffs)
    return max(handoffs, key=created, default=None)


def acceptance_of(snapshot: Snapshot, handoff_id: str) -> Run | None:
    """Return the run that accepted a handoff. A handoff never changes, so only the run says."""
    for run in sorted(snapshot.all(Run), key=created):
        if any(one.detail("handoff_id") == handoff_id for one in run.events_of(HANDOFF_ACCEPTED)):
            return run
    return None


def filed_under(snapshot: Snapshot, id: str) -> list[Conversation]:
    conversations = snapshot.all(Conversation)
    return [one for one in conversations if id in (*one.decisions_refs, *one.relations.mission_ids)]


def subject_of(snapshot: Snapshot, typed: str | None, actor: str) -> tuple[str | None, str | None]:
    """Return the mission and milestone ids that were typed, or else the actor's only ones."""
    if typed:
        mission, milestone_id = lookup.find_section(snapshot, typed)
        missions = [mission]
        if milestone_id:
            return mission.id, milestone_id
    else:
        missions = [one for one in unfinished_missions(snapshot) if one.status != "draft"]
    own = [(mission.id, one.id) for mission in missions for one in under_way(mission, actor)]
    ids = {id for id, _ in own} or {mission.id for mission in missions}
    if len(ids) > 1:
        raise SeveralMissions(f"say which mission this is for: {listed(sorted(ids))}")
    return own[0] if len(own) == 1 else (next(iter(ids), None), None)


def under_way(mission: Mission, owner: str | None) -> list[Milestone]:
    """Return the owner's milestones that are begun and not done."""
    begun = (one for one in mission.milestones if one.status != "planned" and not one.is_done)
    return [one for one in begun if same_name(one.owner, owner)]
