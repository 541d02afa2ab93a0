"""Finding runs, handoffs and conversations by what they belong to."""

from git_agent.queries.listing import created
from git_agent.records.conversation import Conversation
from git_agent.records.handoff import Handoff
from git_agent.records.run import HANDOFF_ACCEPTED, Run
from git_agent.records.snapshot import Snapshot


def runs_in(snapshot: Snapshot, mission_id: str | None) -> list[Run]:
    """Oldest first."""
    return sorted((run for run in snapshot.all(Run) if run.mission_id == mission_id), key=created)


def last_handoff(snapshot: Snapshot, mission_id: str | None) -> Handoff | None:
    handoffs = (one for one in snapshot.all(Handoff) if one.mission_id == mission_id)
    return max(handoffs, key=created, default=None)


def acceptance_of(snapshot: Snapshot, handoff_id: str) -> Run | None:
    """A handoff never changes, so it is the run that takes it up that says so."""
    for run in sorted(snapshot.all(Run), key=created):
        if any(one.detail("handoff_id") == handoff_id for one in run.events_of(HANDOFF_ACCEPTED)):
            return run
    return None


def filed_under(snapshot: Snapshot, id: str) -> list[Conversation]:
    conversations = snapshot.all(Conversation)
    return [one for one in conversations if id in (*one.decisions_refs, *one.relations.mission_ids)]
