"""Find the open decisions, and the waitpoints that they hold up."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint


class CurrentWaitpoint(NamedTuple):
    """A waitpoint and its status now, with expiry applied."""

    waitpoint: Waitpoint
    status: str

    @classmethod
    def at(cls, waitpoint: Waitpoint, now: datetime) -> "CurrentWaitpoint":
        has_lapsed = waitpoint.is_waiting and waitpoint.has_lapsed_at(now)
        return cls(waitpoint, "expired" if has_lapsed else waitpoint.status)

    def as_json(self) -> dict[str, object]:
        named = ("decision_id", "mission_id", "task_id", "expires_at", "reason")
        fields = {name: getattr(self.waitpoint, name) for name in named}
        return {"id": self.waitpoint.id, "status": self.status, **fields}


def current_waitpoints(waitpoints: Iterable[Waitpoint], now: datetime) -> list[CurrentWaitpoint]:
    return [CurrentWaitpoint.at(one, now) for one in waitpoints]


def open_decisions(snapshot: Snapshot) -> list[Decision]:
    """Return the open decisions, oldest first."""
    found = (decision for decision in snapshot.unsettled_or_waivers if decision.status == "open")
    return sorted(found, key=lambda decision: instant(decision.created_at))


def sent_back(snapshot: Snapshot) -> list[Decision]:
    """Return the decisions that wait for their revision."""
    return [one for one in snapshot.unsettled_or_waivers if one.status == "revision_requested"]


@lru_cache(maxsize=1)
def waivers(snapshot: Snapshot) -> list[Decision]:
    """Return the requests to waive a milestone, whatever became of them."""
    return [one for one in snapshot.unsettled_or_waivers if Scheme.of(one.gate) is Scheme.WAIVE]


def is_a_decision(path: str) -> bool:
    """Tell whether a path is a decision's file, and not a user's own file in that folder."""
    place = layout.place_of(path)
    return place is not None and place.model is Decision


def advancement(record: Decision | Waitpoint) -> tuple[bool, bool, bool, datetime]:
    """Return a sort key that puts a record's furthest version last.

    Clocks differ between machines, so the time only breaks a tie.
    """
    return (
        record.status == "superseded",
        record.is_over,
        record.status not in ("open", "pending") or record.updated_at != record.created_at,
        instant(record.updated_at),
    )
