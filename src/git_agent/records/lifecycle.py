"""State machines, and the steps that records take through them."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

NEW = "new"
RECORDED = "recorded"


@dataclass(frozen=True, eq=False)
class Lifecycle:
    kind: str
    prefix: str
    steps: Mapping[str, Mapping[str, str]]
    """For each state, the states one step away and the subcommand that takes that step."""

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

    def route(self, source: str, target: str) -> tuple[str, ...] | None:
        """The shortest legal run of states from source to target, both included."""
        return self._routes.get((source, target))

    def reaches(self, source: str, target: str) -> bool:
        return (source, target) in self._routes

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


@dataclass(frozen=True)
class Step:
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
