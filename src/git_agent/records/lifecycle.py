"""The legal steps of every kind of record."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

NEW = "new"
RECORDED = "recorded"


@dataclass(frozen=True, eq=False)
class Lifecycle:
    kind: str
    prefix: str
    steps: Mapping[str, Mapping[str, str]]
    """For each state, the states one step away and the subcommand that takes that step."""
    reopening: tuple[str, str] | None = None
    """The one step out of a final state, if there is one. It begins a new round of the record."""

    @property
    def trailer_key(self) -> str:
        return f"Agent-{self.kind.capitalize()}"

    @cached_property
    def states(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(state for exits in self.steps.values() for state in exits))

    def exits(self, state: str) -> Mapping[str, str]:
        return self.steps.get(state, {})

    def is_final(self, state: str) -> bool:
        return state != NEW and self.exits(state).keys() <= {"superseded"}

    def route(self, source: str, target: str, rounds: int = 0) -> tuple[str, ...] | None:
        """Return the shortest legal run of states from source to target, both included.

        `rounds` is how often the record is reopened on the way. The run shows that once.
        """
        if not rounds:
            return self._routes.get((source, target))
        if rounds < 0 or not self.reopening:
            return None
        end, start = self.reopening
        there, back = self.route(source, end), self.route(start, target)
        return there + back if there and back else None

    def reaches(self, source: str, target: str, rounds: int = 0) -> bool:
        return self.route(source, target, rounds) is not None

    @cached_property
    def _routes(self) -> dict[tuple[str, str], tuple[str, ...]]:
        routes: dict[tuple[str, str], tuple[str, ...]] = {}
        queue: deque[tuple[str, ...]] = deque((state,) for state in (NEW, *self.states))
        while queue:
            route = queue.popleft()
            if (route[0], route[-1]) not in routes:
                routes[route[0], route[-1]] = route
                queue.extend((*route, state) for state in self.exits(route[-1]))
        return routes


class Step(NamedTuple):
    """One thing that happened to one record. An edit has the same source and target."""

    lifecycle: Lifecycle
    id: str
    source: str
    target: str
    actor: str
    inferred: bool = False
    imported: bool = False

    @property
    def is_edit(self) -> bool:
        return self.source == self.target

    @property
    def reopens(self) -> bool:
        return (self.source, self.target) == self.lifecycle.reopening


_SUPERSEDE = {"superseded": "supersede"}
DECISION = Lifecycle(
    "decision",
    "D",
    {
        NEW: {"open": "request"},
        "open": {
            "approved": "approve",
            "rejected": "reject",
            "revision_requested": "revise",
            "canceled": "cancel",
            **_SUPERSEDE,
        },
        "revision_requested": {"open": "reopen", "canceled": "cancel", **_SUPERSEDE},
        "approved": _SUPERSEDE,
        "rejected": _SUPERSEDE,
        "canceled": _SUPERSEDE,
    },
)

_ABANDON = {"canceled": "cancel", "superseded": "supersede"}
MISSION = Lifecycle(
    "mission",
    "M",
    {
        NEW: {"draft": "create"},
        "draft": {"active": "activate", **_ABANDON},
        "active": {"completed": "complete", "blocked": "block", **_ABANDON},
        "blocked": {"active": "resume", **_ABANDON},
    },
)

_WAIVE = {"waived": "waive"}
MILESTONE = Lifecycle(
    "milestone",
    "MS",
    {
        NEW: {"planned": "add"},
        "planned": {"in_progress": "start", **_WAIVE},
        "in_progress": {"passed": "pass", "failed": "fail", "blocked": "block", **_WAIVE},
        "blocked": {"in_progress": "start", **_WAIVE},
        "failed": {"in_progress": "start", **_WAIVE},
    },
    reopening=("passed", "in_progress"),
)


_CLOSE = {"canceled": "cancel", "expired": "expire"}
# The steps without a subcommand follow from the decision's own.
WAITPOINT = Lifecycle(
    "waitpoint",
    "WP",
    {
        NEW: {"pending": "create"},
        "pending": {"released": "", "blocked": "", **_CLOSE},
        "blocked": {"pending": "", **_CLOSE},
    },
)

RUN = Lifecycle(
    "run",
    "R",
    {
        NEW: {"running": "start", "queued": "start"},
        "queued": {"running": "start", "canceled": "finish"},
        "running": {"completed": "finish", "failed": "finish", "canceled": "finish"},
    },
)

HANDOFF = Lifecycle("handoff", "H", {NEW: {RECORDED: "create"}})


# Listing the edit as a step keeps a conversation from counting as final.
CONVERSATION = Lifecycle(
    "conversation", "C", {NEW: {RECORDED: "create"}, RECORDED: {RECORDED: "link"}}
)
