"""The gate that a blocked mission waits at."""

from git_agent.records.decision import Gate


def resumption(mission_id: str) -> Gate:
    return Gate(action="external_side_effect", resource_ref=f"resume:{mission_id}")


def resumed(gate: Gate) -> str | None:
    """Return the mission that an approval of this gate lets go on."""
    scheme, _, id = gate.resource_ref.partition(":")
    return id if scheme == "resume" and gate.action == "external_side_effect" else None
