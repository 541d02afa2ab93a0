"""Following a decision to the ones that took its place."""

from git_agent.records.snapshot import Snapshot


def successors(snapshot: Snapshot, id: str) -> list[str]:
    """Return the id itself, and then that of each decision that superseded the one before."""
    chain = {id: None}
    while (decision := snapshot.decision(id)) and (later := decision.superseded_by_decision_id):
        if later in chain:
            break
        chain[id := later] = None
    return list(chain)
