"""docs/rules.md"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

import git_agent
from git_agent.records.kinds import KINDS
from git_agent.records.lifecycle import NEW, Lifecycle
from git_agent.rules.rule import Rule, Scope
from reference.markdown import table

_INTRODUCTION = """\
# Rules

One checker applies these rules for the commands, the hooks, `verify` and `review`. A finding names
its rule by an id that never changes:

```
.agent/decisions/D-1.json:12: [record-frozen] D-1 is approved, so its selected_option cannot change
```
"""
_NO_COMMAND = "follows its decision"
_STEPS = """\
## Legal steps

A plain `git commit` takes one step for each record. A merge or a squash may hold many, if some path
of legal steps leads there. `new` is a record that does not exist yet.
"""


def declared_rules() -> list[Rule]:
    """Return the rules that the modules of git_agent declare, in the order of their ids."""
    modules = pkgutil.walk_packages(git_agent.__path__, "git_agent.")
    values = (value for one in modules for value in vars(import_module(one.name)).values())
    return sorted({one for one in values if isinstance(one, Rule)}, key=lambda rule: rule.id)


def lines() -> Iterator[str]:
    yield _INTRODUCTION
    rules = declared_rules()
    for scope in Scope:
        rows = [(f"`{rule.id}`", rule.summary) for rule in rules if rule.scope is scope]
        yield from (f"## What {scope.value}", "")
        yield from table(("Rule", "Meaning"), rows)
    yield _STEPS
    for kind in KINDS.values():
        yield from (f"### {kind.name.capitalize()}", "")
        yield from table(("From", "To", "Command"), _steps(kind.lifecycle))


def _steps(lifecycle: Lifecycle) -> Iterator[tuple[str, str, str]]:
    sources: dict[tuple[str, str], list[str]] = {}
    for source in (NEW, *lifecycle.states):
        for step in lifecycle.exits(source).items():
            sources.setdefault(step, []).append(f"`{source}`")
    for (target, verb), names in sources.items():
        yield ", ".join(names), f"`{target}`", f"`{lifecycle.kind} {verb}`" if verb else _NO_COMMAND
