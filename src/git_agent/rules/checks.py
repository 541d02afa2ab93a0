"""The two sets of checks. A function in any module of this package joins one with a decorator."""

import pkgutil
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from importlib import import_module

from git_agent import rules
from git_agent.rules.change import Change
from git_agent.rules.finding import Finding

Check = Callable[[Change], Iterator[Finding]]


class Checks:
    def __init__(self) -> None:
        self._checks: dict[tuple[int, str, str], Check] = {}

    def add(self, order: int = 100) -> Callable[[Check], Check]:
        """Return a decorator that registers a check. A lower `order` is reported first."""

        def register(check: Check) -> Check:
            self._checks[order, check.__module__, check.__name__] = check
            vars(self).pop("_in_order", None)
            return check

        return register

    def run(self, change: Change) -> Iterator[Finding]:
        for check in self._in_order:
            yield from check(change)

    @cached_property
    def _in_order(self) -> list[Check]:
        _import_every_rule()
        return [self._checks[key] for key in sorted(self._checks)]


LEGALITY = Checks()
"""Judge each commit against its parents, stored history included, with no clock. See checker.py.

A stricter check here can make an existing project illegal.
"""
AUTHORITY = Checks()
"""Judge a new tip against the old one, once the policy lists an approver. See authority.py.

These run only when a ref moves, so a stricter check leaves stored history legal.
"""


@cache
def _import_every_rule() -> None:
    for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
